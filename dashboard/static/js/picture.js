// A picture with its boxes, which features can draw over.

import { el, fitCanvas, setText } from "./dom.js";
import { subscribe } from "./live.js";

// Bright in both themes, since they lie on video.
const TRACKED = "#2dd4bf";
export const DETECTED = "#fbb040";

const LABEL_HEIGHT = 15;
const STALE_MS = 3000;

export class Picture {
  /** The element to place in a page. */
  node;
  /** An element of exactly the picture's shape. Its children cover it, so append overlays here. */
  frame;
  /** What is on show: `{jpeg, boxes: [{edges, label, id, score}], ...}`, or null. */
  shown = null;

  #bitmap = null;
  #canvas;
  #message = el(".message");
  #unknown = el("span.badge.warn.unknown", { hidden: true }, "Objects unknown");
  #painters = [];

  /** `caption` gives a box's text, or nothing. */
  constructor({ label, colour = TRACKED, caption = (box) => box.label }) {
    this.#canvas = el("canvas", { role: "img", "aria-label": label });
    this.frame = el(".frame", this.#canvas);
    this.node = el(".picture", this.frame, this.#unknown, this.#message);
    this.say("Waiting for a picture…");
    this.#painters.push((context, size, { boxes = [] }) => paintBoxes(context, size, boxes, colour, caption));
    new ResizeObserver(() => this.redraw()).observe(this.frame);
  }

  async show(picture) {
    const bitmap = await createImageBitmap(new Blob([picture.jpeg], { type: "image/jpeg" }));
    this.#bitmap?.close();
    this.#bitmap = bitmap;
    this.shown = picture;
    this.node.style.setProperty("--shape", bitmap.width / bitmap.height);
    this.#canvas.dataset.frame = picture.frame;
    this.#unknown.hidden = picture.known !== false; // or no boxes would read as nothing there
    this.say("");
    this.redraw();
  }

  /** Take the picture away, and show `text` instead. */
  clear(text) {
    this.#bitmap?.close();
    this.#bitmap = this.shown = null;
    delete this.#canvas.dataset.frame;
    fitCanvas(this.#canvas);
    this.say(text);
  }

  /** Dim the picture under `text`, until the next one is shown. */
  say(text) {
    setText(this.#message, text);
    this.#message.hidden = !text;
  }

  /** Call `painter(context, {width, height}, shown)` over every picture, in CSS pixels. */
  paint(painter) {
    this.#painters.push(painter);
    this.redraw();
  }

  redraw() {
    if (!this.#bitmap) return;
    const { context, ...size } = fitCanvas(this.#canvas);
    context.drawImage(this.#bitmap, 0, 0, size.width, size.height);
    for (const painter of this.#painters) {
      context.save();
      painter(context, size, this.shown);
      context.restore();
    }
  }

  /** Where a pointer event is, as `[x, y]` in fractions of the picture. */
  locate({ clientX, clientY }) {
    const { left, top, width, height } = this.frame.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height].map((part) => Math.min(Math.max(part, 0), 1));
  }
}

/** A camera's tracked frames. They flow only while the picture is on the screen, or near it. */
export function livePicture(name, options) {
  const picture = new Picture({ label: `Live picture of ${name}`, ...options });
  let stop, staleTimer;
  function show(preview) {
    clearTimeout(staleTimer);
    staleTimer = setTimeout(() => picture.say("No live picture"), STALE_MS);
    return picture.show(preview);
  }
  new IntersectionObserver((changes) => {
    stop?.();
    stop = changes.at(-1).isIntersecting ? subscribe(`preview/${name}`, show) : null;
  }, { rootMargin: "300px" }).observe(picture.node);
  picture.node.classList.add("live");
  return picture;
}

function paintBoxes(context, { width, height }, boxes, colour, caption) {
  Object.assign(context, { lineWidth: 1.75, strokeStyle: colour, font: "600 10px Inter, sans-serif", textBaseline: "middle" });
  for (const box of boxes) {
    const [left, top, right, bottom] = box.edges.map((edge, side) => edge * (side % 2 ? height : width));
    context.beginPath();
    context.roundRect(left, top, right - left, bottom - top, 2);
    context.stroke();
    const text = caption(box);
    if (!text) continue;
    const textWidth = context.measureText(text).width + 8;
    const [x, y] = [Math.min(left - 1, width - textWidth), Math.max(top - LABEL_HEIGHT, 0)];
    context.fillStyle = colour;
    context.beginPath();
    context.roundRect(x, y, textWidth, LABEL_HEIGHT, 3);
    context.fill();
    context.fillStyle = "#0b0d11";
    context.fillText(text, x + 4, y + LABEL_HEIGHT / 2 + 0.5);
  }
}
