// How far a figure can be trusted.

import { el } from "../../js/dom.js";
import * as format from "../../js/format.js";
import { badge } from "../../js/parts.js";

const TONES = { good: "good", degraded: "warn", missing: "" };

export const markBadge = (mark) => badge(format.capital(mark), TONES[mark]);

/** A bar of the period's minutes by their mark, with the causes of those that are not good. */
export function coverageParts({ coverage, doubts, unplaced, shape }) {
  const minutes = Object.values(coverage).reduce((sum, count) => sum + count, 0);
  const marks = Object.entries(coverage);
  // Rounded down, so that only a flawless period reads as 100%.
  const share = (count) => (count && count < minutes / 100 ? "under 1%" : format.percent(Math.floor((100 * count) / minutes) / 100));
  return [
    el(".marks", marks.filter(([, count]) => count).map(([mark, count]) => el(`i.${mark}`, { "--share": count }))),
    minutes ? el("p.row.small", marks.map(([mark, count]) => el(`span.key.${mark}`, `${format.capital(mark)} ${share(count)}`)))
      : el("p.muted.small", "No minute of this period has been judged yet."),
    doubts?.length > 0 && el("ul.doubts.small", doubts.map(({ cause, minutes }) =>
      el("li", el("span", cause), el("span.muted", `${format.number(minutes)} min`)))),
    unplaced > 0 && el("p.notice.warn.small",
      `${format.plural(unplaced, shape.kind === "line" ? "more crossing" : "more visit")} could not be placed in time: ` +
      "the camera restarted before the edge had heard it."),
  ];
}
