// One event, as a tile and in full.

import { el, fill } from "../../js/dom.js";
import * as format from "../../js/format.js";
import { badge, button, table } from "../../js/parts.js";

const IN_A_TILE = 2;

export function eventTile(event, clock, open) {
  const passages = passagesOf(event, clock).map(([name, what]) => `${name}: ${what}`);
  const rest = passages.length - IN_A_TILE;
  return el("button.event", { type: "button", onclick: open }, snapshot(event), el("span.words",
    el("span.row.spread", el("b", format.capital(event.label)), el("span.muted.small", event.placed ? clock.second(event.start_s) : "Time unknown")),
    el("span.row.spread.small", el("span.muted", event.camera), event.in_view ? badge("In view", "good") : el("span.muted", lengthOf(event))),
    passages.slice(0, IN_A_TILE).map((text) => el("span.small", text)),
    rest > 0 && el("span.muted.small", `and ${rest} more`)));
}

/** A dialog with `.present(event)`. */
export function eventDialog(clock) {
  const dialog = el("dialog.event-dialog", { "aria-label": "Event", onclick: ({ target }) => target === dialog && dialog.close() });
  dialog.present = (event) => {
    const moment = (seconds) => `${clock.date(seconds)}, ${clock.second(seconds)}`;
    const rows = [
      ["Camera", event.camera],
      ["Appeared", event.placed ? moment(event.start_s) : `At an unknown time before ${moment(event.start_s)}`],
      ["In view for", event.in_view ? "Still in view" : lengthOf(event)],
      ["Score", format.percent(event.score || null)],
      ...passagesOf(event, clock).map(([name, what, when]) => [name, format.capital(when ? `${what} at ${when}` : what)]),
    ];
    fill(dialog, el(".card",
      el("header", el("h2", format.capital(event.label)), button("Close", () => dialog.close(), "quiet")),
      snapshot(event),
      table([0, 1].map((column) => ({ cell: (row) => row[column] })), rows)));
    dialog.showModal();
  };
  return dialog;
}

function lengthOf({ start_s, end_s, lost, placed }) {
  if (end_s === null || !placed) return "Length unknown";
  return `${format.duration(end_s - start_s)}${lost ? " or more" : ""}`;
}

function passagesOf({ crossings, zones, placed }, clock) {
  return [
    ...crossings.map(({ line, direction, at_s }) => [line, direction, placed && clock.second(at_s)]),
    ...zones.map(({ zone, dwell_s }) => [zone, `stayed ${format.duration(dwell_s)}`]),
  ];
}

function snapshot({ snapshot, label }) {
  const none = () => el("span.muted.small", "No picture");
  if (!snapshot) return el("span.snapshot.none", none());
  const [left, top, right, bottom] = snapshot.box;
  const box = el("i");
  box.style.inset = [top, 1 - right, 1 - bottom, left].map((share) => `${share * 100}%`).join(" ");
  const image = el("img", {
    loading: "lazy",
    src: snapshot.path,
    alt: `Snapshot of the ${label}`,
    onload: () => node.style.setProperty("--shape", image.naturalWidth / image.naturalHeight),
    onerror: () => fill(node, none()).classList.add("none"),
  });
  const node = el("span.snapshot", el("span.frame", image, box));
  return node;
}
