// Lines, zones and masks as a flat list of `{kind, name, points}`, and how they look on a picture.

import { el, fitCanvas } from "../../js/dom.js";

// The colours lie on video, so they are the same in both themes.
export const KINDS = {
  lines: { label: "Line", colour: "#f982b0", purpose: "Counts objects whose feet or wheels cross it. The arrow points forward." },
  zones: { label: "Zone", colour: "#66a8ff", purpose: "Gives how many objects are in it, and how long they stay." },
  masks: { label: "Mask", colour: "#c9cfd9", purpose: "What is in it is ignored, such as a swaying tree." },
  privacy_masks: { label: "Privacy mask", colour: "#a995ff", purpose: "Is blanked on the camera, before any picture leaves it." },
};
const INK = "#0b0d11";
const ARROW = 24;

export function toShapes(layout) {
  return Object.keys(KINDS).flatMap((kind) =>
    layout[kind].map(({ name, start, end, corners }) => ({ kind, name, points: structuredClone(corners ?? [start, end]) })));
}

export function toLayout(shapes) {
  const drawn = ({ kind, name, points }) =>
    (kind === "lines" ? { name: name.trim(), start: points[0], end: points[1] } : { name: name.trim(), corners: points });
  return Object.fromEntries(Object.keys(KINDS).map((kind) => [kind, shapes.filter((shape) => shape.kind === kind).map(drawn)]));
}

/** A canvas over `picture`, with `.set(shapes)`. It shows them even while there is no picture. */
export function overlay(picture, { named = true } = {}) {
  const canvas = el("canvas.shapes", { "aria-hidden": "true" });
  let shown = [];
  canvas.set = (shapes = shown) => {
    shown = shapes;
    const { context, width, height } = fitCanvas(canvas);
    const placed = shapes.map((shape) => ({ ...shape, points: shape.points.map(([x, y]) => [x * width, y * height]) }));
    placed.toReversed().forEach((shape) => paintShape(context, shape));
    if (named) placed.filter(({ name }) => name).forEach((shape) => paintName(context, shape, width, height));
  };
  picture.frame.append(canvas);
  new ResizeObserver(() => canvas.set()).observe(canvas);
  return canvas;
}

/** The topmost of `shapes` at a point, on a picture of the given size. */
export function shapeAt(shapes, [x, y], { width, height }) {
  const context = new OffscreenCanvas(1, 1).getContext("2d");
  context.lineWidth = 28;
  const paths = shapes.map((shape) => [shape, outline(shape.points.map(([across, down]) => [across * width, down * height]))]);
  const first = (test) => paths.find(([, path]) => context[test](path, x * width, y * height))?.[0];
  return first("isPointInStroke") ?? first("isPointInPath");
}

function outline(points) {
  const path = new Path2D();
  points.forEach((point) => path.lineTo(...point));
  if (points.length > 2) path.closePath();
  return path;
}

function paintShape(context, { kind, points }) {
  const { colour } = KINDS[kind];
  const path = outline(points);
  if (kind === "lines" && points.length === 2) path.addPath(arrow(...points));
  else {
    context.fillStyle = kind === "zones" ? `${colour}2e` : `${INK}80`;
    context.fill(path, "evenodd");
  }
  Object.assign(context, { lineJoin: "round", lineCap: "round" });
  for (const [strokeStyle, lineWidth] of [[`${INK}66`, 4.5], [colour, kind === "lines" ? 2.5 : 1.75]]) {
    Object.assign(context, { strokeStyle, lineWidth }).setLineDash(kind === "masks" ? [5, 7] : []);
    context.stroke(path);
  }
}

/** Forward is from left to right for someone who faces from the start to the end. */
function arrow([startX, startY], [endX, endY]) {
  const turn = (Math.atan2(endY - startY, endX - startX) * 180) / Math.PI;
  const placed = new Path2D();
  placed.addPath(new Path2D(`M0 0V${ARROW}m-6-7l6 7l6-7`), new DOMMatrix().translate((startX + endX) / 2, (startY + endY) / 2).rotate(turn));
  return placed;
}

function paintName(context, { kind, name, points }, width, height) {
  Object.assign(context, { font: "600 11px Inter, sans-serif", textBaseline: "middle", fillStyle: KINDS[kind].colour });
  const [x, y] = points.reduce((top, point) => (point[1] < top[1] ? point : top));
  const textWidth = Math.min(context.measureText(name).width, width / 2);
  const [left, top] = [Math.min(x + 10, width - textWidth - 12), Math.min(Math.max(y - 24, 2), height - 20)];
  context.beginPath();
  context.roundRect(left, top, textWidth + 10, 17, 4);
  context.fill();
  context.fillStyle = INK;
  context.fillText(name, left + 5, top + 9, textWidth);
}
