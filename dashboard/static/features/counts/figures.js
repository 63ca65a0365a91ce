// What the Counts page and the report both show.

import { chart } from "../../js/charts.js";
import { el, fill } from "../../js/dom.js";
import * as format from "../../js/format.js";
import { stats, table } from "../../js/parts.js";
import { markBadge } from "./marks.js";

const STRIDES = [1, 2, 4, 8, 12, 24, 48]; // between ticks, which keep them on round times

/** What is shown of each kind of shape. Each reads a bin, a class or the totals. */
export const FIGURES = {
  line: {
    Forward: ({ forward }) => format.number(forward),
    Backward: ({ backward }) => format.number(backward),
    Total: ({ forward, backward }) => format.number(forward === null ? null : forward + backward),
  },
  zone: {
    Visits: ({ visits }) => format.number(visits),
    "Mean dwell": ({ mean_dwell_s }) => format.duration(mean_dwell_s),
    "Mean occupancy": ({ mean_occupancy }) => format.brief(mean_occupancy),
  },
};

export function totalStats(totals) {
  const node = stats(FIGURES[totals.shape.kind]);
  node.classList.add("totals");
  node.set(totals);
  return node;
}

/** A table of `rows`, each with its mark. `first` and `more` are columns before and after the figures. */
export function figureTable(kind, first, rows, ...more) {
  const figures = Object.entries(FIGURES[kind]).map(([label, cell]) => ({ label, cell, right: true }));
  return table([first, ...figures, ...more, { label: "Mark", right: true, cell: ({ mark }) => markBadge(mark) }], rows);
}

export function classTable({ shape, classes, mark }) {
  const rows = Object.entries(classes).map(([name, figures]) => ({ name, ...figures }));
  if (!rows.length) return el("p.muted", mark === "missing" ? "What passed in this period is not known." : "Nothing was counted in this period.");
  return figureTable(shape.kind, { label: "Class", cell: ({ name }) => format.capital(name) }, rows);
}

/** Bars over a strip of their marks, with `.set(bins, labelOf, tickOf)`. Bins are placed by number, since days differ in length. */
export function binChart(kind) {
  let [labels, ticks] = [[], []];
  function ticksX(most) {
    const stride = STRIDES.find((step) => ticks.length / step <= most) ?? Math.ceil(ticks.length / most);
    return ticks.filter((_, index) => index % stride === 0);
  }
  const common = { ticksX, showX: (index) => labels[index] ?? "", show: (value) => format.brief(value && Math.abs(value)) };
  const bars = (label, colour, read) => ({ label, colour, read, bars: true });
  const plots = (kind === "line"
    ? [[bars("Forward", "tracked", (bin) => bin.forward), bars("Backward", "violet", (bin) => bin.backward && -bin.backward)]]
    : [[bars("Visits", "tracked", (bin) => bin.visits)], [bars("Mean occupancy", "blue", (bin) => bin.mean_occupancy)]]
  ).map((series, _, { length }) => ({ series, node: chart({ ...common, series, label: series[0].label, height: 280 / length, whole: series[0].label !== "Mean occupancy" }) }));
  const strip = el(".marks.under");
  const node = el(".bins", plots.map((plot) => plot.node), strip,
    el("p.row.small.muted.under", ["good", "degraded"].map((mark) => el(`span.key.${mark}`, format.capital(mark))), el("span.key.missing", "Missing, which is not zero")));
  node.set = (bins, labelOf, tickOf) => {
    labels = bins.map(({ start_s }) => labelOf(start_s));
    ticks = bins.map(({ start_s }, index) => [index, tickOf(start_s)]).filter(([, text], index, all) => text !== all[index - 1]?.[1]);
    plots.forEach(({ series, node }) => node.set([[...bins.keys()], ...series.map(({ read }) => bins.map(read))]));
    fill(strip, bins.map(({ mark }) => el(`i.${mark}`)));
  };
  return node;
}
