// The parts that pages are made of. Their styles are in css/components.css.

import { api } from "./api.js";
import { el, fill, setText } from "./dom.js";

const TOAST_MS = 5000;
let fieldCount = 0;

export function heading(title, ...beside) {
  document.title = `${title} · Tandem`;
  return el("header.row.spread", el("h1", title), el(".row", beside));
}

/** A card. `hint` goes under the title and `beside` to its right. */
export function card({ title, hint, beside }, ...children) {
  return el("section.card", el("header", el("h2", title), hint && el("p.muted.small", hint), beside), children);
}

/** A badge whose tone is "good", "warn", "bad" or none. Change it with `.set(text, tone)`. */
export function badge(text, tone) {
  return toned("span", "badge", text, tone);
}

/** A sentence that stands out, like a badge. It is hidden while it has no text. */
export function notice(text, tone) {
  return toned("p", "notice", text, tone);
}

/** A label with a swatch of one of the colours of css/base.css. */
export function key(colour, ...label) {
  return el("span.key", { "--key": `var(--${colour})` }, label);
}

/** Labelled figures: `stats({Rate: (camera) => text})`. Give them a value with `.set(camera)`. */
export function stats(readers) {
  const rows = Object.entries(readers).map(([label, read]) => ({ label, read, value: el("dd", "–") }));
  const node = el("dl.stats", rows.map(({ label, value }) => el("div", el("dt", label), value)));
  node.set = (subject) => rows.forEach(({ read, value }) => setText(value, read(subject)));
  return node;
}

export function empty(title, ...advice) {
  return el(".empty", el("h3", title), el("p", advice));
}

export function loading() {
  return el(".loading", { role: "status", "aria-label": "Loading" });
}

/** Fill `parent` with what `build` resolves to, or with the failure and a way to try again. */
export async function load(parent, build) {
  const attempt = (parent.attempt = Symbol());
  if (!parent.firstChild) parent.append(loading());
  const content = await build().catch((error) => {
    const failure = empty("This could not be loaded", error.message);
    failure.append(el("button", { type: "button", onclick: () => load(parent, build) }, "Try again"));
    return failure;
  });
  if (parent.attempt === attempt) fill(parent, content); // a slow, older load must not win
}

/** `columns` is a list of `{label, cell(row), right}`. */
export function table(columns, rows) {
  const cells = (tag, content) => el("tr", columns.map((column) => el(column.right ? `${tag}.right` : tag, content(column))));
  return el(".table", el("table",
    el("thead", cells("th", (column) => column.label)),
    el("tbody", rows.map((row) => cells("td", (column) => column.cell(row))))));
}

/** A paged route as `render(items)` with a "Show more" button. Resolves to the element. */
export async function paged(path, query, render) {
  const node = el(".stack");
  const items = [];
  async function fetchPage(cursor) {
    const page = await api.get(path, { ...query, cursor });
    items.push(...page.items);
    fill(node, render(items), page.next_cursor !== null && button("Show more", () => fetchPage(page.next_cursor)));
  }
  await fetchPage(null);
  return node;
}

/** A button that rests while its action runs, and shows the action's failure. */
export function button(label, action, kind = "") {
  const node = el("button", { type: "button", class: kind }, label);
  node.addEventListener("click", () => whileBusy(node, action, toast));
  return node;
}

export function field(label, input, hint) {
  input.id ||= `field-${++fieldCount}`;
  if (hint) input.setAttribute("aria-describedby", `${input.id}-hint`);
  return el(".field", el("label", { for: input.id }, label), input, hint && el("p.muted.small", { id: `${input.id}-hint` }, hint));
}

/** A form that hands its named values to `submit`, and shows a refusal beside its button. */
export function form({ label, submit }, ...children) {
  const refusal = notice();
  refusal.role = "alert";
  const node = el("form.stack", children, refusal, el(".row", el("button.primary", label)));
  node.addEventListener("submit", (event) => {
    event.preventDefault();
    refusal.set("");
    whileBusy(node, () => submit(Object.fromEntries(new FormData(node)), node), (text) => refusal.set(text, "bad"));
  });
  return node;
}

/** One of a few: `choices("Range", {day: "Day"}, choose)`. Mark the present one with `.set(value)`. */
export function choices(label, options, choose) {
  const buttons = Object.entries(options).map(([value, text]) =>
    el("button", { type: "button", value, "aria-pressed": "false", onclick: () => (node.set(value), choose(value)) }, text));
  const node = el(".choices", { role: "group", "aria-label": label }, buttons);
  node.set = (value) => buttons.forEach((option) => (option.ariaPressed = String(option.value === value)));
  return node;
}

export function toast(text) {
  const node = el("p", text);
  document.getElementById("toasts").append(node);
  setTimeout(() => node.remove(), TOAST_MS);
}

function toned(tag, kind, text, tone) {
  const node = el(tag);
  node.set = (text = "", tone = "") => {
    setText(node, text);
    Object.assign(node, { className: `${kind} ${tone}`, hidden: !text });
  };
  node.set(text, tone);
  return node;
}

async function whileBusy(node, action, showFailure) {
  if (node.ariaBusy) return;
  node.ariaBusy = "true";
  try {
    await action();
  } catch (error) {
    showFailure(error.message);
  } finally {
    node.ariaBusy = null;
  }
}
