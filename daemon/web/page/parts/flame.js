// Bars in rows, for the timeline and for stacks, with a zoom and a search that are in the address. The canvas is only
// as tall as what is in sight, so the number of tracks does not matter.

import { change, parameter, zoom, zoomText } from "../core/address.js";
import { cssValue, h, show } from "../core/dom.js";
import { printable, shortName } from "../core/format.js";
import { fitted, followKeys, followPointer, scaled } from "./gestures.js";

const ROW = 18, AXIS = 20, TRACK_GAP = 6, LABEL_ROOM = 30, TICK_ROOM = 110, DEEPEST_ZOOM = 1e7;
const HELP = "Point at a bar to read it. Click it, or drag across, to zoom. ";
const KEYS = "Keys: the arrows choose a bar, Enter zooms to it, + and − zoom, 0 shows all.";

/** @typedef {{y: number, spans: Span[], title?: string}} Line a track's title, or one of its depths */
/** @typedef {{line: Line, span: Span}} Place */

/** @param {Track[]} tracks @param {number} top @returns {Line[]} */
function linesOf(tracks, top) {
  return tracks.flatMap(({ title, spans }) => {
    /** @type {Span[][]} */
    const depths = [];
    for (const span of spans) (depths[span.depth] || (depths[span.depth] = [])).push(span);
    const lines = [...title ? [{ title, spans: [] }] : [], ...Array.from(depths, row => ({ spans: row || [] }))]
      .map((line, index) => ({ ...line, y: top + index * ROW }));
    top += lines.length * ROW + TRACK_GAP;
    return lines;
  });
}

/** Whether a name holds what the address searches for. Null without a search. */
export function searchTest() {
  const sought = (parameter("search") || "").toLowerCase();
  return sought ? (/** @type {string} */ name) => name.toLowerCase().includes(sought) : null;
}

/** @param {Format} [formatPosition] without it there is no axis */
export function flameChart(formatPosition) {
  const canvas = /** @type {HTMLCanvasElement} */ (h("canvas")), readout = h("p.readout", { role: "status" });
  const surface = h("div.surface", { tabindex: 0, role: "img", "aria-label": HELP + KEYS }, canvas);
  const sheet = h("div", {}, surface), scroller = h("div.flame", {}, sheet);
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d")), top = formatPosition ? AXIS : 0;
  /** @type {Line[]} */
  let lines = [];
  /** @type {Interval} */
  let whole = [0, 1];
  /** @type {Place?} */
  let chosen = null;
  let [from, to] = whole, width = 1;

  /** @param {number} position */
  const xOf = position => (position - from) / (to - from) * width;
  /** @param {number} x */
  const positionOf = x => from + x / width * (to - from);
  /** @param {Interval?} interval */
  const fit = interval => fitted(interval, whole, (whole[1] - whole[0]) / DEEPEST_ZOOM);

  /** @param {Line} line @param {number} y @param {string[]} colours */
  function drawLine({ spans, title }, y, colours) {
    const isSought = searchTest(), letter = context.measureText("0").width;
    context.fillStyle = cssValue("text");
    if (title) context.fillText(title, 4, y + 13);
    let painted = -1;
    for (const span of spans) {
      const left = Math.max(0, xOf(span.start)), right = Math.min(width, xOf(span.end));
      if (right < left) continue;
      const isMatch = isSought && isSought(span.label), length = Math.max(isMatch ? 2 : 1, right - left - 1);
      if (right < painted && !isMatch) continue;
      painted = left + length;
      context.globalAlpha = isSought && !isMatch ? 0.3 : 1;
      context.fillStyle = colours[span.colour];
      context.fillRect(left, y, length, ROW - 1);
      context.globalAlpha = 1;
      if (length < LABEL_ROOM) continue;
      context.fillStyle = isSought && !isMatch ? cssValue("muted") : "#0b0d10";
      context.fillText(shortName(printable(span.label), Math.floor((length - 6) / letter)), left + 3, y + 13);
    }
  }

  /** @param {Format} format */
  function drawAxis(format) {
    context.clearRect(0, 0, width, AXIS);
    for (let x = 0; x < width - 2 * LABEL_ROOM; x += TICK_ROOM) {
      context.fillStyle = cssValue("line");
      context.fillRect(x, 0, 1, AXIS);
      context.fillStyle = cssValue("muted");
      context.fillText(x ? `+${format(positionOf(x) - from)}` : format(from), x + 4, 13);
    }
  }

  function draw() {
    const height = scroller.clientHeight, colours = [0, 1, 2, 3, 4, 5].map(index => cssValue(`c${index}`));
    [from, to] = fit(zoom()) || whole;
    width = sheet.clientWidth;
    canvas.style.height = `${height}px`;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = "11px ui-monospace, monospace";
    for (const line of lines) {
      const y = line.y - scroller.scrollTop;
      if (y > -ROW && y < height) drawLine(line, y, colours);
    }
    if (chosen) {
      const left = Math.max(0, xOf(chosen.span.start)), right = Math.min(width, xOf(chosen.span.end));
      context.strokeStyle = cssValue("text");
      context.strokeRect(left - 0.5, chosen.line.y - scroller.scrollTop - 0.5, Math.max(2, right - left), ROW);
    }
    if (formatPosition) drawAxis(formatPosition);
    show(readout, chosen ? [h("strong", {}, chosen.span.about()), h("code", {}, chosen.span.label)]
      : h("span.muted", {}, HELP, h("span.minor", {}, KEYS)));
  }

  /** @param {Interval?} interval */
  function look(interval) {
    change({ zoom: zoomText(fit(interval)) });
    draw();
  }

  /** @param {Place?} place */
  function choose(place) {
    if ((place && place.span) === (chosen && chosen.span)) return;
    chosen = place;
    draw();
  }

  /**
   * Chooses it, and brings it into sight.
   * @param {Line} line @param {Span} span
   */
  function reveal(line, span) {
    const lowest = line.y + 2 * ROW - scroller.clientHeight, middle = (span.start + span.end) / 2;
    scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, lowest), line.y - top - ROW);
    if (span.end < from || span.start > to) look([middle - (to - from) / 2, middle + (to - from) / 2]);
    choose({ line, span });
  }

  /** @param {Line} line @param {number} position */
  function nearest({ spans }, position) {
    const distance = (/** @type {Span} */ span) => Math.max(span.start - position, position - span.end, 0);
    return spans.reduce((best, span) => distance(span) < distance(best) ? span : best);
  }

  /** @param {number} x @param {number} y */
  function placeAt(x, y) {
    const line = lines.find(each => each.y <= y + scroller.scrollTop && y + scroller.scrollTop < each.y + ROW);
    if (y < top || !line || !line.spans.length) return null;
    const span = nearest(line, positionOf(x));
    return xOf(span.start) - 3 <= x && x <= xOf(span.end) + 3 ? { line, span } : null;
  }

  /** @param {number} across @param {number} down */
  function step(across, down) {
    const filled = lines.filter(line => line.spans.length);
    if (!chosen) return filled.length && reveal(filled[0], nearest(filled[0], from));
    const line = filled[filled.indexOf(chosen.line) + down];
    const span = line && (down ? nearest(line, (Math.max(from, chosen.span.start) + Math.min(to, chosen.span.end)) / 2)
      : line.spans[line.spans.indexOf(chosen.span) + across]);
    return span && reveal(line, span);
  }

  /** @param {number} factor */
  function zoomBy(factor) {
    const [left, right] = chosen ? [Math.max(from, chosen.span.start), Math.min(to, chosen.span.end)] : [from, to];
    look(scaled([from, to], factor, (left + right) / 2));
  }

  function zoomToChosen() {
    if (chosen && chosen.span.end > chosen.span.start) look([chosen.span.start, chosen.span.end]);
  }

  followPointer(surface, {
    point: (x, y) => choose(placeAt(x, y)),
    leave() {}, // The details stay, so that a name can be copied.
    select: (left, right) => look([positionOf(left), positionOf(right)]),
    click(x, y, byMouse) { // A first tap only reads a bar.
      const place = placeAt(x, y), wasChosen = place && chosen && place.span === chosen.span;
      choose(place);
      if (byMouse || wasChosen) zoomToChosen();
    },
  });
  followKeys(surface, { "ArrowLeft": () => step(-1, 0), "ArrowRight": () => step(1, 0), "ArrowUp": () => step(0, -1),
    "ArrowDown": () => step(0, 1), "Enter": zoomToChosen, "+": () => zoomBy(0.5), "-": () => zoomBy(2),
    "0": () => look(null), "Escape": () => choose(null) });
  surface.addEventListener("wheel", event => {
    if (!event.ctrlKey && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
    event.preventDefault();
    look(event.ctrlKey ? scaled([from, to], Math.exp(event.deltaY / 200), positionOf(event.offsetX)) // also a pinch
      : [positionOf(event.deltaX), positionOf(width + event.deltaX)]);
  }, { passive: false });
  scroller.addEventListener("scroll", draw);
  addEventListener("resize", draw);

  /**
   * Chooses the first bar that passes, and brings it into sight.
   * @param {(span: Span) => boolean} passes
   */
  function find(passes) {
    const line = lines.find(each => each.spans.some(passes));
    if (line) reveal(line, /** @type {Span} */ (line.spans.find(passes)));
  }

  return {
    element: h("div", {}, readout, scroller),
    dispose: () => removeEventListener("resize", draw),
    draw,
    find,
    /** Goes to the bar after the chosen one that the search finds. */
    nextMatch() {
      const isSought = searchTest();
      const matches = lines.flatMap(line => line.spans).filter(span => isSought && isSought(span.label));
      const next = matches[(matches.findIndex(span => chosen && span === chosen.span) + 1) % matches.length];
      find(span => span === next);
    },
    /**
     * The chosen bar stays so if one of the new ones has its key.
     * @param {Track[]} tracks the spans of each depth must be in order @param {Interval} extent
     */
    set(tracks, extent) {
      const key = chosen && chosen.span.key, isSame = (/** @type {Span} */ span) => span.key === key;
      lines = linesOf(tracks, top);
      whole = [extent[0], Math.max(extent[1], extent[0] + 1e-6)];
      const line = lines.find(each => each.spans.some(isSame));
      chosen = line ? { line, span: /** @type {Span} */ (line.spans.find(isSame)) } : null;
      sheet.style.height = `${(lines.length ? lines[lines.length - 1].y : top) + ROW + TRACK_GAP}px`;
      draw();
    },
  };
}
