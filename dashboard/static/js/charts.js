// Charts over time, in the page's colours. A null is drawn as a gap.

import uPlot from "../vendor/uplot-1.6.32/uPlot.esm.js";
import { colour, el, setText } from "./dom.js";
import * as format from "./format.js";
import { key } from "./parts.js";

const FONT = "11px Inter, system-ui, sans-serif";
const TICK_PX = 70;
const WHOLE_STEPS = [...Array(9).keys()].flatMap((power) => [1, 2, 5].map((step) => step * 10 ** power));
const PALETTE = ["tracked", "detected", "violet", "blue", "rose"];

/**
 * An element with `.set([xs, ...one list for each series], [firstX, lastX]?)`.
 * `series` is a list of `{label, colour?, bars?}`, and `show` turns a value into text. `range` fixes
 * the vertical axis, which otherwise includes zero, and `whole` keeps fractions off it.
 * The xs are Unix seconds unless `showX` is given.
 * `ticksX(most)` may choose the marks of that axis, as pairs of an x and its text.
 * The legend gives the values under the pointer, or else the latest.
 */
export function chart({ label, series, show = format.brief, range, showX, ticksX, timeZone, whole, height = 130 }) {
  series = series.map((one, index) => ({ colour: PALETTE[index % PALETTE.length], value: el("b"), ...one }));
  const moment = el("span");
  const legend = el(".legend.row", series.map((one) => key(one.colour, one.label, one.value)), moment);
  const node = el(".chart", { role: "group", "aria-label": label }, legend);
  const hasBars = series.some((one) => one.bars);
  let span;

  function showValues({ cursor: { idx }, data }) {
    series.forEach((one, index) => {
      const values = data[index + 1];
      setText(one.value, show(values[idx ?? values.length - 1]));
    });
    const [first, last] = [data[0][0], data[0].at(-1)];
    const showMoment = showX ?? ((x) => (last - first > 3600 ? format.dateTime : format.time)(x, timeZone));
    const x = Number.isInteger(idx) ? data[0][idx] : hasBars ? last : undefined;
    setText(moment, x === undefined ? "" : showMoment(x));
  }

  const axis = { font: FONT, stroke: () => colour("muted"), ticks: { show: false } };
  const chosenTicks = (part) => () => ticksX(Math.max(node.clientWidth / TICK_PX - 1, 2)).map((tick) => tick[part]);
  const ticks = ticksX ? { splits: chosenTicks(0), values: chosenTicks(1) }
    : { values: (_, xs, __, ___, step) => xs.map(showX ?? timeLabel(step, timeZone)) };
  const plot = new uPlot({
    width: 0,
    height,
    padding: [8, 24, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    ...(timeZone && { tzDate: (x) => uPlot.tzDate(new Date(x * 1000), timeZone) }),
    scales: {
      x: { time: !showX, range: ({ data }, first, last) => span ?? (hasBars ? [first - halfStep(data), last + halfStep(data)] : [first, last]) },
      y: { range: range ?? ((_, low, high) => uPlot.rangeNum(Math.min(low, 0), Math.max(high, 0) || (low ? 0 : 1), 0.1, true)) },
    },
    axes: [
      { ...axis, size: 26, gap: 9, space: TICK_PX, grid: { show: false }, ...ticks },
      { ...axis, size: 58, gap: 6, space: 24, ...(whole && { incrs: WHOLE_STEPS }), grid: { stroke: () => colour("line"), width: 1 }, values: (_, ys) => ys.map((y) => show(y)) },
    ],
    series: [{}, ...series.map((one) => ({
      stroke: () => colour(one.colour),
      fill: () => colour(one.colour) + (one.bars ? "" : "18"),
      width: one.bars ? 0 : 1.75,
      points: { show: false, size: 4, fill: () => colour(one.colour), filter: one.bars ? null : lonePoints },
      ...(one.bars && { paths: uPlot.paths.bars({ size: [0.8, 48] }) }),
    }))],
    hooks: { setCursor: [showValues], setData: [showValues], drawAxes: hasBars ? [shadeGaps] : [] },
  }, [[], ...series.map(() => [])], node);

  new ResizeObserver(() => plot.setSize({ width: node.clientWidth, height })).observe(node);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => plot.redraw());
  node.set = (data, firstAndLast) => {
    span = firstAndLast;
    plot.setData(data);
  };
  return node;
}

function halfStep([xs]) {
  return (xs[1] - xs[0]) / 2 || 0.5;
}

/** A missing bar would look like a zero, so its place is shaded. */
function shadeGaps(plot) {
  const { ctx, bbox, data } = plot;
  ctx.save();
  ctx.fillStyle = `${colour("muted")}28`;
  data[0].forEach((x, index) => {
    if (data.slice(1).some((values) => Number.isFinite(values[index]))) return;
    const [left, right] = [-1, 1].map((side) => Math.round(plot.valToPos(x + side * halfStep(data), "x", true)));
    ctx.fillRect(left, bbox.top, right - left, bbox.height);
  });
  ctx.restore();
}

/** A value between two gaps has no line to lie on, so it gets a dot. */
function lonePoints({ data }, series) {
  const known = (index) => Number.isFinite(data[series][index]);
  return [...data[series].keys()].filter((index) => known(index) && !known(index - 1) && !known(index + 1));
}

function timeLabel(stepSeconds, timeZone) {
  const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23", second: stepSeconds < 60 ? "2-digit" : undefined };
  const parts = stepSeconds < 86400 ? clock : { month: "short", day: "numeric" };
  return (x) => new Date(x * 1000).toLocaleString(undefined, { ...parts, timeZone });
}
