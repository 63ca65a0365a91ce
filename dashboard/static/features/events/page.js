// Events, newest first, with filters and snapshots.

import { allOf, api, keepFresh } from "../../js/api.js";
import { el, fill } from "../../js/dom.js";
import * as format from "../../js/format.js";
import { button, empty, field, heading, notice } from "../../js/parts.js";
import { remember, select, shapeOptions } from "../counts/filters.js";
import { eventDialog, eventTile } from "./event.js";

const PAGE = 48;
const REFRESH_MS = 3000;
const FILTERS = ["camera", "class_name", "shape", "direction", "since", "until"];

export default async function eventsPage(asked) {
  const [shapes, cameras, { classes }, preferences] = await Promise.all(
    [allOf("/api/shapes"), ...["/api/cameras", "/api/controls", "/api/preferences"].map((path) => api.get(path))]);
  const clock = format.clockOf(preferences.time_zone);
  const query = Object.fromEntries(FILTERS.map((name) => [name, asked[name] ?? ""]));
  const cameraNames = [...new Set([...cameras.map(({ name }) => name), ...shapes.map(({ camera }) => camera), query.camera])].filter(Boolean);
  const tracked = new Set(cameras.flatMap(({ controls }) => controls.classes));
  const classOptions = (names) => names.map((name) => el("option", { value: name }, format.capital(name)));
  const moment = (name) => el("input", { type: "datetime-local", value: query[name], onchange: ({ target }) => change({ [name]: target.value }) });
  const inputs = {
    camera: select((camera) => change({ camera, shape: "", direction: "" })),
    class_name: select((class_name) => change({ class_name })),
    shape: select((shape) => change({ shape, direction: "" })),
    direction: select((direction) => change({ direction })),
  };
  const [failure, list, dialog] = [notice(), el(".stack"), eventDialog(clock)];
  const more = button("Show more", () => fetchPage(cursor));
  let events = [];
  let tiles = new Map(); // by the event's JSON, so that only what has changed is drawn again
  let cursor, latest, shown;

  function change(changes) {
    Object.assign(query, changes);
    remember(query);
    inputs.camera.offer([["", "All cameras"], ...cameraNames.map((name) => [name, name])], query.camera);
    inputs.class_name.offer([["", "All classes"], ...classOptions([...tracked]),
      el("optgroup", { label: "Not tracked now" }, classOptions(classes.filter((name) => !tracked.has(name))))], query.class_name);
    inputs.shape.offer([["", "Anywhere"], ...shapeOptions(shapes.filter(({ camera }) => !query.camera || camera === query.camera))], query.shape);
    inputs.direction.offer([["", "Either way"], ["forward", "Forward"], ["backward", "Backward"]], query.direction);
    inputs.direction.disabled = shapes.find(({ id }) => String(id) === query.shape)?.kind !== "line";
    return fetchPage(null);
  }

  async function fetchPage(from) {
    const attempt = (latest = Symbol());
    const page = await api.get("/api/events", { ...query, cursor: from, limit: PAGE }).catch((error) => error);
    if (attempt !== latest) return;
    list.hidden = page instanceof Error;
    failure.set(list.hidden ? format.capital(page.message) : "", "bad");
    if (list.hidden) return;
    events = from ? [...events, ...page.items] : page.items;
    cursor = page.next_cursor;
    if (shown !== (shown = JSON.stringify([query, events, cursor]))) show();
  }

  function show() {
    const tileOf = (event, key) => tiles.get(key) ?? eventTile(event, clock, () => dialog.present(event));
    const focused = document.activeElement;
    tiles = new Map(events.map((event) => [JSON.stringify(event), tileOf(event, JSON.stringify(event))]));
    const days = Map.groupBy(events, ({ start_s }) => clock.date(start_s));
    fill(list, [...days].map(([date, own]) => [el("h2", date), el(".tiles.events", own.map((event) => tiles.get(JSON.stringify(event))))]),
      !events.length && (Object.values(query).some(Boolean) ? empty("No event matches", "Widen the filters to see more.")
        : empty("No events yet", "Each object that a camera sees appears here, with its best picture.")),
      cursor !== null && more);
    list.classList.toggle("no-pictures", preferences.count_only);
    if (list.contains(focused)) focused.focus({ preventScroll: true });
  }

  await change({});
  // The list holds still for someone who has gone further down it.
  keepFresh(() => (list.hidden || (events.length <= PAGE && scrollY < 200 && !dialog.open)) && fetchPage(null), REFRESH_MS);
  return [
    heading("Events", el("span.muted", `Times are in ${preferences.time_zone}`)),
    el("section.card.event-filters", field("Camera", inputs.camera), field("Class", inputs.class_name), field("Line or zone", inputs.shape),
      field("Direction", inputs.direction), field("From", moment("since")), field("Until", moment("until"))),
    failure,
    list,
    dialog,
  ];
}
