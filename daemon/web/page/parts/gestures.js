// Pointing and zooming along a horizontal axis, by mouse, finger and keyboard alike.

import { h } from "../core/dom.js";

const LEAST_DRAG = 12;

/**
 * A drag that is more down than across is nothing, so a finger scrolls the page and a shaky click stays a click.
 * @param {HTMLElement} surface it must be positioned, for the band that shows a drag
 * @param {object} on all in pixels from the surface's corner
 * @param {(x: number, y: number) => void} on.point by hovering or tapping
 * @param {() => void} on.leave
 * @param {(left: number, right: number) => void} on.select
 * @param {(x: number, y: number, byMouse: boolean) => void} [on.click]
 */
export function followPointer(surface, on) {
  const band = surface.appendChild(h("div.band", { hidden: true }));
  /** @type {Interval?} */
  let pressed = null;

  /** @param {PointerEvent} event @returns {Interval} */
  function placeOf({ clientX, clientY }) {
    const { left, top, width } = surface.getBoundingClientRect();
    return [Math.max(0, Math.min(width, clientX - left)), clientY - top];
  }

  /** @param {Interval} place @returns {Interval?} */
  function draggedTo([x, y]) {
    if (!pressed || Math.abs(x - pressed[0]) < Math.max(LEAST_DRAG, Math.abs(y - pressed[1]))) return null;
    return [Math.min(x, pressed[0]), Math.max(x, pressed[0])];
  }

  function release() {
    pressed = null;
    band.hidden = true;
  }

  surface.addEventListener("pointerdown", event => {
    if (event.button) return;
    pressed = placeOf(event);
    surface.setPointerCapture(event.pointerId);
  });
  surface.addEventListener("pointermove", event => {
    const dragged = draggedTo(placeOf(event));
    band.hidden = !dragged;
    if (dragged) Object.assign(band.style, { left: `${dragged[0]}px`, width: `${dragged[1] - dragged[0]}px` });
    if (event.pointerType === "mouse") on.point(...placeOf(event));
  });
  surface.addEventListener("pointerup", event => {
    const [x, y] = placeOf(event), dragged = draggedTo([x, y]);
    if (dragged) {
      on.select(...dragged);
    } else if (pressed && Math.abs(y - pressed[1]) < LEAST_DRAG) {
      if (on.click) on.click(x, y, event.pointerType === "mouse");
      on.point(x, y);
    }
    release();
  });
  surface.addEventListener("pointercancel", release);
  surface.addEventListener("pointerleave", event => event.pointerType === "mouse" && on.leave());
}

/** @param {HTMLElement} surface @param {Record<string, () => void>} actions by the name of the key */
export function followKeys(surface, actions) {
  surface.addEventListener("keydown", event => {
    const run = actions[event.key === "=" ? "+" : event.key];
    if (!run || event.ctrlKey || event.altKey || event.metaKey) return;
    event.preventDefault();
    run();
  });
}

/** @param {Interval} interval @param {number} factor @param {number} centre stays where it is @returns {Interval} */
export function scaled([from, to], factor, centre) {
  return [centre - (centre - from) * factor, centre + (to - centre) * factor];
}

/**
 * Moved and sized to lie within the whole. Null if that leaves nothing out.
 * @param {Interval?} interval @param {Interval} whole @param {number} shortest @returns {Interval?}
 */
export function fitted(interval, [first, last], shortest) {
  if (!interval) return null;
  const length = Math.max(interval[1] - interval[0], shortest);
  const from = Math.max(first, Math.min(interval[0], last - length));
  return length < (last - first) * 0.9999 ? [from, from + length] : null;
}
