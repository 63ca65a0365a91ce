// One line's or zone's counts over a period, by hour or day, class and direction.

import { allOf, api, keepFresh, url } from "../../js/api.js";
import { el, fill } from "../../js/dom.js";
import * as format from "../../js/format.js";
import { card, choices, empty, field, heading, loading, notice } from "../../js/parts.js";
import { binChart, classTable, figureTable, totalStats } from "./figures.js";
import { remember, select, shapeOptions } from "./filters.js";
import { coverageParts, markBadge } from "./marks.js";

const DAY_MS = 86400000;
const REFRESH_MS = 5000;
const REPORT_DAYS = 31;
const PERIODS = { Today: [0, 0], Yesterday: [1, 1], "7 days": [6, 0], "30 days": [29, 0], Year: [364, 0] }; // in days ago
const STEPS = { quarter: "15 min", hour: "Hour", day: "Day" };
const MOST_DAYS = { quarter: 7, hour: 31, day: Infinity }; // beyond which the bars are too thin to see

export default async function countsPage({ camera, ...asked }) {
  const [shapes, { time_zone: timeZone }] = await Promise.all([allOf("/api/shapes"), api.get("/api/preferences")]);
  const candidates = shapes.filter((shape) => !camera || shape.camera === camera);
  if (!candidates.length) return [heading("Counts"), await nothingDrawn(camera)];

  const clock = format.clockOf(timeZone);
  const daysAgo = (days) => new Date(Date.parse(new Date().toLocaleDateString("sv", { timeZone })) - days * DAY_MS).toISOString().slice(0, 10);
  const query = { shape: (candidates.find(({ drawn }) => drawn) ?? candidates[0]).id, by: "hour", ...asked };
  // With no days given the page stays on today, through midnight.
  const period = () => [query.first_day || query.last_day || daysAgo(0), query.last_day || daysAgo(0)];
  const days = () => (Date.parse(period()[1]) - Date.parse(period()[0])) / DAY_MS + 1;

  const shapeChoice = select((shape) => change({ shape, class_name: "" }));
  const classChoice = select((class_name) => change({ class_name }));
  const stepChoice = choices("Step", STEPS, (by) => change({ by }));
  const periodChoice = choices("Period", Object.fromEntries(Object.keys(PERIODS).map((name) => [name, name])), (name) => {
    const [first_day, last_day] = PERIODS[name].map((ago) => (ago ? daysAgo(ago) : ""));
    change({ first_day, last_day, by: PERIODS[name][0] > 1 ? "day" : "hour" });
  });
  const dayInputs = [0, 1].map(() => el("input", {
    type: "date",
    min: "2000-01-01",
    required: true,
    onchange: () => dayInputs.every((input) => input.validity.valid) && change({ first_day: dayInputs[0].value, last_day: dayInputs[1].value }),
  }));
  const [exportLink, reportLink] = [el("a.button", { download: true }, "Export CSV"), el("a.button", "Printable report")];
  const charts = { line: binChart("line"), zone: binChart("zone") };
  const [failure, summary, chartPlace, classes, rows] = [notice(), el(".columns", loading()), el("div"), el("div"), el(".rows", { tabindex: 0 })];
  const results = el(".stack", summary, card({ title: "Over time", hint: `Times are in ${timeZone}.`, beside: stepChoice }, chartPlace),
    el(".columns.tables", card({ title: "By class" }, classes), card({ title: "In figures" }, rows)));
  let latest, shown;

  function change(changes) {
    Object.assign(query, changes);
    if (!(days() <= MOST_DAYS[query.by])) query.by = Object.keys(STEPS).find((step) => days() <= MOST_DAYS[step]) ?? "day";
    remember(query);
    shapeChoice.offer(shapeOptions(shapes), query.shape);
    stepChoice.set(query.by);
    for (const option of stepChoice.children) option.disabled = days() > MOST_DAYS[option.value];
    periodChoice.set(Object.keys(PERIODS).find((name) => PERIODS[name].map(daysAgo).join() === period().join()));
    dayInputs.forEach((input, end) => input.value === period()[end] || (input.value = period()[end]));
    exportLink.href = url("/api/counts.csv", query);
    reportLink.href = url("/counts/report", { ...query, by: "" });
    reportLink.hidden = days() > REPORT_DAYS;
    return refresh();
  }

  async function refresh() {
    const attempt = (latest = Symbol());
    const answer = await Promise.all([api.get("/api/counts/totals", { ...query, by: "" }), allOf("/api/counts", query)]).catch((error) => error);
    if (attempt !== latest) return;
    results.hidden = answer instanceof Error;
    failure.set(results.hidden ? format.capital(answer.message) : "", "bad");
    if (!results.hidden && shown !== (shown = JSON.stringify([query, answer]))) show(...answer);
  }

  function show(totals, bins) {
    const { kind } = totals.shape;
    const names = new Set([...Object.keys(totals.classes), query.class_name].filter(Boolean));
    classChoice.offer([["", "All classes"], ...[...names].sort().map((name) => [name, format.capital(name)])], query.class_name);
    const hint = kind === "line" ? "Forward is the way of the arrow on the camera's picture." : "A visit is counted once it is over.";
    fill(summary,
      card({ title: totals.shape.name, hint, beside: markBadge(totals.mark) }, totalStats(totals)),
      card({ title: "Coverage" }, coverageParts(totals)));
    const label = query.by === "day" ? clock.day : days() === 1 ? clock.time : (seconds) => `${clock.day(seconds)} ${clock.time(seconds)}`;
    if (chartPlace.firstChild !== charts[kind]) fill(chartPlace, charts[kind]);
    charts[kind].set(bins, label, days() === 1 ? label : clock.day);
    fill(classes, classTable(totals));
    fill(rows, figureTable(kind, { label: "From", cell: ({ start_s }) => (query.by === "day" ? clock.date : label)(start_s) }, bins.toReversed()));
  }

  await change({});
  keepFresh(() => (results.hidden || period()[1] >= daysAgo(0)) && refresh(), REFRESH_MS);
  return [
    heading("Counts", exportLink, reportLink),
    el("section.card.filters", field("Line or zone", shapeChoice), field("Class", classChoice),
      field("From", dayInputs[0]), field("To", dayInputs[1]), periodChoice),
    failure,
    results,
  ];
}

async function nothingDrawn(name) {
  const cameras = name ? [{ name }] : await api.get("/api/cameras");
  const node = empty("Nothing is counted yet", cameras.length ? "Draw a line or a zone on a camera's picture." : "Add a camera, and draw a line on its picture.");
  node.append(el(".row", cameras.map(({ name }) => el("a.button", { href: url("/layout", { name }) }, `Draw on ${name}`))));
  return node;
}
