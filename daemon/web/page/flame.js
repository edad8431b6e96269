// A zoomable flame chart on a canvas, for the timeline and for stacks.

import { cssValue, h, show } from "./dom.js";

const ROW = 18, AXIS = 20, LABEL_ROOM = 30, TICK_ROOM = 110, LEAST_DRAG = 3, DEEPEST_ZOOM = 1e8;
const HELP = "Drag across a span, or click a bar, to zoom to it. Keys: + and − zoom, ← and → move, 0 shows all.";

/** @param {(position: number) => string} [formatPosition] without it there is no axis */
export function flameChart(formatPosition) {
  const canvas = /** @type {HTMLCanvasElement} */ (h("canvas", { tabindex: 0, role: "img", "aria-label": HELP }));
  const readout = h("p.readout.muted", {}, HELP), reset = h("button", { type: "button" }, "Show all");
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  /** @type {{title: string, spans: Span[], y: number}[]} */
  let tracks = [];
  let height = 0, first = 0, last = 1, from = 0, to = 1;

  /** @param {number} position */
  const xOf = position => (position - from) / (to - from) * canvas.clientWidth;
  /** @param {number} x */
  const positionOf = x => from + x / canvas.clientWidth * (to - from);

  /** @param {Span[]} spans @param {number} top @param {string[]} colours */
  function drawSpans(spans, top, colours) {
    /** @type {number[]} */
    const painted = []; // how far, at each depth
    for (const span of spans) {
      const left = Math.max(0, xOf(span.start)), right = Math.min(canvas.clientWidth, xOf(span.end));
      if (right < left || right < painted[span.depth]) continue;
      const y = top + span.depth * ROW, width = Math.max(1, right - left - 1);
      painted[span.depth] = left + width;
      context.fillStyle = colours[span.colour];
      context.fillRect(left, y, width, ROW - 1);
      if (width < LABEL_ROOM) continue;
      context.fillStyle = "#0b0d10";
      context.fillText(span.label.slice(0, (width - 6) / context.measureText("0").width), left + 3, y + 13);
    }
  }

  function draw() {
    const width = canvas.clientWidth, colours = [0, 1, 2, 3, 4, 5].map(index => cssValue(`c${index}`));
    canvas.style.height = `${height}px`;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = "11px ui-monospace, monospace";
    for (let x = 0; formatPosition && x < width - LABEL_ROOM; x += TICK_ROOM) {
      context.fillStyle = cssValue("line");
      context.fillRect(x, 0, 1, height);
      context.fillStyle = cssValue("muted");
      context.fillText((x ? "+" : "") + formatPosition(positionOf(x) - (x ? from : 0)), x + 4, 13);
    }
    for (const { title, spans, y } of tracks) {
      context.fillStyle = cssValue("text");
      context.fillText(title, 4, y - 5);
      drawSpans(spans, y, colours);
    }
  }

  /** @param {number} start @param {number} length */
  function look(start, length) {
    length = Math.min(last - first, Math.max(length, (last - first) / DEEPEST_ZOOM));
    from = Math.max(first, Math.min(start, last - length));
    to = from + length;
    canvas.dataset.zoom = ((last - first) / length).toPrecision(3);
    draw();
  }

  /** @param {number} factor @param {number} centre */
  const zoom = (factor, centre = (from + to) / 2) => look(centre - (centre - from) * factor, (to - from) * factor);
  /** @param {number} share */
  const move = share => look(from + share * (to - from), to - from);

  /** @param {MouseEvent} event */
  function spanAt({ offsetX: x, offsetY: y }) {
    const track = tracks.filter(each => each.y <= y).pop();
    return track && track.spans.find(span =>
      span.depth === Math.floor((y - track.y) / ROW) && xOf(span.start) - 1 <= x && x <= xOf(span.end) + 1);
  }

  let pressedAt = 0;
  canvas.addEventListener("pointerdown", event => {
    pressedAt = event.offsetX;
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", event => {
    const span = spanAt(event);
    show(readout, span ? [h("code", {}, span.label), ` ${span.about}`] : HELP);
    if (!event.buttons) return;
    draw();
    context.fillStyle = "#8885";
    context.fillRect(pressedAt, 0, event.offsetX - pressedAt, height);
  });
  canvas.addEventListener("pointerup", event => {
    const [start, end] = [pressedAt, event.offsetX].sort((a, b) => a - b).map(positionOf), span = spanAt(event);
    if (Math.abs(event.offsetX - pressedAt) > LEAST_DRAG) look(start, end - start);
    else if (span && span.end > span.start) look(span.start, span.end - span.start);
    else draw();
  });
  canvas.addEventListener("wheel", event => {
    if (!event.ctrlKey && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
    event.preventDefault();
    if (event.ctrlKey) zoom(Math.exp(event.deltaY / 200), positionOf(event.offsetX)); // also a pinch
    else move(event.deltaX / canvas.clientWidth);
  });
  /** @type {Record<string, () => void>} */
  const keys = { "+": () => zoom(0.5), "=": () => zoom(0.5), "-": () => zoom(2), "0": () => look(first, Infinity),
    ArrowLeft: () => move(-0.25), ArrowRight: () => move(0.25) };
  canvas.addEventListener("keydown", event => !event.ctrlKey && !event.altKey && keys[event.key] && keys[event.key]());
  reset.addEventListener("click", keys["0"]);
  addEventListener("resize", draw);

  return {
    element: h("div", {}, h("div.flame", {}, canvas), readout),
    reset,
    dispose: () => removeEventListener("resize", draw),
    /**
     * The spans of each depth must be in order.
     * @param {Track[]} given
     */
    set(given) {
      const spans = given.flatMap(track => track.spans);
      first = spans.reduce((least, span) => Math.min(least, span.start), spans.length ? Infinity : 0);
      last = spans.reduce((most, span) => Math.max(most, span.end), first + 1e-6);
      height = formatPosition ? AXIS : 0;
      tracks = given.map(track => {
        const y = height + ROW;
        height = y + ROW * track.spans.reduce((most, span) => Math.max(most, span.depth + 1), 0) + 6;
        return { ...track, y };
      });
      look(first, Infinity);
    },
  };
}
