// Charts of a camera's recent past.

import { api, keepFresh } from "../../js/api.js";
import { chart } from "../../js/charts.js";
import { el } from "../../js/dom.js";
import * as format from "../../js/format.js";
import { card, choices, notice } from "../../js/parts.js";

const REFRESH_MS = 2000;
const FEWEST_POINTS = 20;
const CHARTS = [
  { label: "Accuracy", show: format.percent, range: [0, 1], series: [{ measure: "accuracy", label: "Estimated from answers" }] },
  { label: "Reward", series: [{ measure: "reward", label: "Mean of a frame", colour: "violet" }] },
  {
    label: "Delays",
    show: format.duration,
    series: [
      { measure: "handling_s", label: "Handling" },
      { measure: "waiting_s", label: "Waiting", colour: "rose" },
      { measure: "round_trip_s", label: "Answer", colour: "blue" },
    ],
  },
  { label: "Uplink", show: format.byteRate, series: [{ measure: "uplink_bytes_per_s", label: "Keyframes", colour: "detected" }] },
];

export default function addHistory({ name, addPanel }) {
  const charts = CHARTS.map((options) => ({ ...options, node: chart({ ...options, height: 124 }) }));
  const failure = notice();
  let span = "minutes";
  const spans = choices("Span", { minutes: "3 minutes", hour: "Hour", day: "Day" }, (chosen) => {
    span = chosen;
    refresh();
  });
  spans.set(span);

  async function refresh() {
    const asked = span;
    try {
      const history = await api.get("/api/camera/history", { name, span });
      if (asked !== span) return;
      // A short record fills the charts, instead of hiding at their right edge.
      const first = Math.min(history.uplink_bytes_per_s.findIndex((mean) => mean !== null), history.times_s.length - FEWEST_POINTS);
      for (const { node, series } of charts) {
        node.set(["times_s", ...series.map(({ measure }) => measure)].map((column) => history[column].slice(Math.max(first, 0))));
      }
      failure.set("");
    } catch (error) {
      failure.set(error.message, "bad");
    }
  }
  refresh();
  keepFresh(refresh, REFRESH_MS);

  const grid = el(".columns.live", { "--column": "max(330px, 40%)" }, charts.map(({ label, node }) => el("div", el("h3", label), node)));
  addPanel(card({ title: "History", beside: spans }, failure, grid), { order: 10 });
}
