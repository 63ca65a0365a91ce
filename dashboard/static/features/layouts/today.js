// A camera's crossings today and its zones now, as labelled figures.

import { el, fill } from "../../js/dom.js";
import * as format from "../../js/format.js";
import { markBadge } from "../counts/marks.js";

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** Give it a camera's `{scene, today}` with `.set`. It is hidden while nothing is drawn. */
export function todayTable() {
  const body = el("tbody");
  const node = el("table.today.live", { hidden: true }, body);
  let shown;
  node.set = ({ scene, today } = {}) => {
    const crossings = (line, direction) =>
      `${format.number(sum(today.totals.filter((total) => total.line === line && total.direction === direction).map(({ count }) => count)))} ${direction}`;
    const rows = [
      ...(today?.lines ?? []).map((line) =>
        [line, today.mark === "missing" ? "Not known today" : `${crossings(line, "forward")}, ${crossings(line, "backward")} today`, today.mark]),
      ...Object.entries(scene?.zones ?? {}).map(([zone, classes]) =>
        [zone, classes ? `${format.number(sum(Object.values(classes)))} inside now` : "Not known", classes ? scene.quality : "missing"]),
    ];
    if (shown === (shown = JSON.stringify(rows))) return;
    node.hidden = !rows.length;
    fill(body, rows.map(([name, figures, mark]) => el("tr", el("td", el("b", name), " ", el("span", figures)), el("td.right", markBadge(mark)))));
  };
  return node;
}
