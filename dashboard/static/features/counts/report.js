// A report to print: totals, coverage, peak hours, changes of method and every quarter of an hour.

import { allOf, api, url } from "../../js/api.js";
import { el } from "../../js/dom.js";
import * as format from "../../js/format.js";
import { button, card, heading, table } from "../../js/parts.js";
import { FIGURES, classTable, figureTable, totalStats } from "./figures.js";
import { coverageParts, markBadge } from "./marks.js";

const SHORT = { Forward: "Fwd", Backward: "Back", "Mean dwell": "Dwell", "Mean occupancy": "Occ." };
const SIGNS = { good: "", degraded: "*", missing: "" };
const ROWS = 24;

export default async function reportPage({ shape: id, first_day, last_day, class_name }) {
  const period = { shape: id, first_day, last_day };
  const query = { ...period, class_name };
  const peaks = await api.get("/api/counts/peaks", query); // first, since it refuses a period that is too long
  const [totals, bins, changes] = await Promise.all([
    api.get("/api/counts/totals", query), allOf("/api/counts", { ...query, by: "quarter" }), allOf("/api/counts/changes", period)]);
  const { shape } = totals;
  const clock = format.clockOf(totals.time_zone);
  const days = [...new Set([totals.first_day, totals.last_day])].map((day) => format.clockOf("UTC").date(Date.parse(day) / 1000)).join(" to ");
  const actions = el(".row.no-print", el("a.button", { href: url("/counts", query) }, "Back to the counts"), button("Print", () => print(), "primary"));

  return el(".stack.report",
    el(".row.spread",
      el("div", heading(`Counts at ${shape.name}`),
        el("p.muted", `${format.capital(shape.kind)} of camera ${shape.camera} · ${class_name ? format.capital(class_name) : "All classes"} · ${days} · ${totals.time_zone}`)),
      actions),
    el(".columns",
      card({ title: "Totals", beside: markBadge(totals.mark) }, totalStats(totals), !class_name && classTable(totals)),
      card({ title: "Coverage", hint: "A total is good only if every minute of it is." }, coverageParts(totals))),
    card({ title: "Peak hours", hint: "The busiest hour that starts in each morning and afternoon. The factor is its volume over four times that of its busiest quarter." },
      peakTable(shape.kind, peaks, clock)),
    card({ title: "Changes", hint: "Figures from before and after a change may not be comparable." }, changeTable(changes, clock)),
    [...Map.groupBy(bins, ({ start_s }) => clock.date(start_s))].map(([date, quarters]) =>
      card({ title: date, hint: "By 15 minutes. * Degraded: the camera may have miscounted.  – Missing: not known." },
        el(".quarters", quarterTables(shape.kind, quarters, clock)))),
    el("p.muted.small", `Made by Tandem on ${clock.date(Date.now() / 1000)} at ${clock.time(Date.now() / 1000)}.`));
}

function peakTable(kind, peaks, clock) {
  if (!peaks.length) return el("p.muted", "No whole hour of this period has a count.");
  const hour = ({ start_s, end_s }) => `${clock.day(start_s)}, ${clock.time(start_s)} to ${clock.time(end_s)}`;
  return figureTable(kind, { label: "Hour", cell: hour }, peaks, { label: "Factor", right: true, cell: ({ factor }) => format.number(factor, 2) });
}

function changeTable(changes, clock) {
  if (!changes.length) return el("p.muted", "No line, policy, view or detector changed in this period.");
  return table([
    { label: "When", cell: ({ at_s }) => `${clock.day(at_s)}, ${clock.time(at_s)}` },
    { label: "What", cell: ({ text }) => text },
  ], changes);
}

function quarterTables(kind, quarters, clock) {
  const columns = [
    { label: "From", cell: ({ start_s, mark }) => el(`span.${mark}`, clock.time(start_s), SIGNS[mark]) },
    ...Object.entries(FIGURES[kind]).map(([label, cell]) => ({ label: SHORT[label] ?? label, cell, right: true })),
  ];
  const rows = Math.max(ROWS, Math.ceil(quarters.length / 4));
  return [...Map.groupBy(quarters, (_, index) => Math.floor(index / rows)).values()].map((part) => table(columns, part));
}
