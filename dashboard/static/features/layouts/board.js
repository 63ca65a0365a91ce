// The surface that shapes are drawn and moved on, by mouse, finger or keyboard.

import { el, fill } from "../../js/dom.js";
import { KINDS, overlay, shapeAt } from "./shapes.js";

const MAX_CORNERS = 48;
const DRAG_PX = 8; // a shorter movement is a tap
const CLOSE_PX = 18;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const within = (value, low = 0, high = 1) => Math.min(Math.max(value, low), high);
const rounded = (point) => point.map((part) => Number(within(part).toFixed(4)));
const rectangle = ([left, top], [right, bottom]) => [[left, top], [right, top], [right, bottom], [left, bottom]];

export class Board {
  shapes = [];
  selected = null;
  /** The shape being drawn, or null. */
  draft = null;

  #picture;
  #canvas;
  #surface;
  #handles = el("div");
  #notify;
  #pointer = null; // where the draft's next point would go

  /** `notify` is called after every change. */
  constructor(picture, notify) {
    this.#picture = picture;
    this.#notify = notify;
    this.#canvas = overlay(picture);
    this.#surface = el(".board", {
      tabindex: -1,
      role: "application",
      "aria-label": "Drawing",
      onpointerdown: (event) => this.#press(event),
      onpointermove: (event) => this.#hover(event),
      onkeydown: (event) => this.#key(event),
    }, this.#handles);
    picture.frame.append(this.#surface);
  }

  begin(kind, name) {
    this.draft = { kind, name, points: [] };
    this.selected = this.#pointer = null;
    this.refresh();
    this.#surface.focus();
  }

  get canFinish() {
    return this.draft?.points.length >= (this.draft?.kind === "lines" ? 2 : 3);
  }

  /** Keep the draft if it has points enough, and otherwise drop it. */
  finish() {
    const finished = this.canFinish ? this.draft : null;
    if (finished) this.shapes.push(finished);
    this.focus(finished);
  }

  /** The button that asked for this goes too, so the keyboard is handed the board. */
  remove(shape) {
    this.shapes.splice(this.shapes.indexOf(shape), 1);
    this.select(null);
    this.#surface.focus({ preventScroll: true });
  }

  /** Select `shape`, and hand the keyboard its first handle. */
  focus(shape) {
    this.select(shape);
    this.#handles.firstChild?.focus();
  }

  select(shape) {
    this.draft = null;
    this.selected = shape;
    this.refresh();
  }

  /** Show the shapes as they are now. Handles are kept where possible, with their focus. */
  refresh() {
    const { draft, selected } = this;
    const drafted = draft && { ...draft, name: "", points: [...draft.points, this.#pointer].filter(Boolean) };
    this.#canvas.set([...this.shapes, drafted].filter((shape) => shape?.points.length));
    this.#surface.classList.toggle("drawing", Boolean(draft));
    const shape = draft ?? selected;
    const places = shape ? [...shape.points, ...(shape === selected ? midpoints(shape) : [])] : [];
    if (this.#handles.shape !== selected || this.#handles.children.length !== places.length) {
      fill(this.#handles, places.map((_, index) => (draft ? el("span.handle") : this.#handle(selected, index))));
      this.#handles.shape = selected;
    }
    places.forEach(([x, y], index) => {
      const { style } = this.#handles.children[index];
      Object.assign(style, { left: `${x * 100}%`, top: `${y * 100}%`, color: KINDS[shape.kind].colour });
    });
    this.#notify();
  }

  #handle(shape, index) {
    const { points } = shape;
    if (index >= points.length) {
      const after = index - points.length;
      const add = () => {
        points.splice(after + 1, 0, midpoints(shape)[after]);
        this.#refocus(after + 1);
        return after + 1;
      };
      return el("button.handle.between", {
        type: "button",
        "aria-label": `Add a corner after corner ${after + 1}`,
        onpointerdown: (event) => this.#dragPoint(event, points, add()),
        onclick: (event) => event.detail || add(),
      });
    }
    return el("button.handle", {
      type: "button",
      "aria-label": shape.kind === "lines" ? ["Start of the line", "End of the line"][index] : `Corner ${index + 1}`,
      onpointerdown: (event) => this.#dragPoint(event, points, index),
      onkeydown: (event) => {
        if (event.key in ARROWS) {
          const step = event.shiftKey ? 0.05 : 0.005;
          points[index] = rounded(points[index].map((part, axis) => part + step * ARROWS[event.key][axis]));
        } else if (["Delete", "Backspace"].includes(event.key) && points.length > 3) points.splice(index, 1);
        else return;
        event.preventDefault();
        this.#refocus(Math.min(index, points.length - 1));
      },
    });
  }

  #refocus(index) {
    this.refresh();
    this.#handles.children[index].focus({ preventScroll: true });
  }

  #dragPoint(event, points, index) {
    event.stopPropagation();
    event.preventDefault();
    this.#refocus(index);
    this.#drag(event, (point) => (points[index] = point));
  }

  #press(event) {
    if (event.button) return;
    const from = rounded(this.#picture.locate(event));
    if (this.draft) return this.#draw(event, from);
    const shape = shapeAt(this.shapes, from, this.#surface.getBoundingClientRect()) ?? null;
    this.select(shape);
    if (!shape) return;
    const points = structuredClone(shape.points);
    this.#drag(event, (to) => {
      const shift = [0, 1].map((axis) => {
        const parts = points.map((point) => point[axis]);
        return within(to[axis] - from[axis], -Math.min(...parts), 1 - Math.max(...parts));
      });
      points.forEach(([x, y], index) => (shape.points[index] = rounded([x + shift[0], y + shift[1]])));
    });
  }

  /** A first drag makes a whole line or rectangle. Otherwise each tap adds a point. */
  #draw(event, from) {
    const { draft } = this;
    const isLine = draft.kind === "lines";
    const { width, height } = this.#surface.getBoundingClientRect();
    const isNear = ([x, y]) => Math.hypot((x - from[0]) * width, (y - from[1]) * height) < CLOSE_PX;
    this.#pointer = null;
    if (draft.points.length && [draft.points[0], draft.points.at(-1)].some(isNear)) {
      if (this.canFinish) this.finish();
    } else if (draft.points.push(from) === 1) {
      this.refresh();
      this.#drag(event, (to) => (draft.points = isLine ? [from, to] : rectangle(from, to)), () => this.canFinish && this.finish());
    } else if (isLine || draft.points.length === MAX_CORNERS) this.finish();
    else this.refresh();
  }

  #hover(event) {
    if (!this.draft?.points.length || event.buttons) return;
    this.#pointer = this.#picture.locate(event);
    this.refresh();
  }

  #drag(press, move, end) {
    const over = new AbortController();
    const listen = (type, handle) =>
      addEventListener(type, (event) => event.pointerId === press.pointerId && handle(event), { signal: over.signal });
    let moved = false;
    this.#surface.setPointerCapture(press.pointerId);
    listen("pointermove", (event) => {
      moved ||= Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) > DRAG_PX;
      if (!moved) return;
      move(rounded(this.#picture.locate(event)));
      this.refresh();
    });
    for (const type of ["pointerup", "pointercancel"]) listen(type, () => (over.abort(), end?.()));
  }

  #key(event) {
    const { draft } = this;
    if (event.key === "Escape") this.select(null);
    if (event.key !== "Enter" || !draft) return;
    event.preventDefault();
    if (!draft.points.length) draft.points = draft.kind === "lines" ? [[0.25, 0.5], [0.75, 0.5]] : rectangle([0.35, 0.35], [0.65, 0.65]);
    if (this.canFinish) this.finish();
  }
}

function midpoints({ kind, points }) {
  if (kind === "lines" || points.length >= MAX_CORNERS) return [];
  return points.map((point, index) => rounded(point.map((part, axis) => (part + points[(index + 1) % points.length][axis]) / 2)));
}
