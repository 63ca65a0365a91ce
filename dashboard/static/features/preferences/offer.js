// On a new site's overview: the choice between keeping pictures and counting only.

import { api } from "../../js/api.js";
import { el } from "../../js/dom.js";
import * as format from "../../js/format.js";
import { button } from "../../js/parts.js";

export default async function offerCountOnly({ addPanel }) {
  const [site, { role }] = await Promise.all([api.get("/api/preferences"), api.get("/api/session")]);
  if (site.chosen.includes("count_only") || role !== "admin") return;
  async function choose(count_only) {
    if (count_only && !confirm("Every stored snapshot and summary will be erased. This cannot be undone.")) return;
    await api.patch("/api/preferences", { count_only });
    node.remove();
  }
  const hint = `Snapshots and summaries are kept for ${format.plural(site.keep_pictures_days, "day")}. A site that only counts stores no picture. Settings can change this later.`;
  const node = el("section.card", el(".row.spread",
    el("div", el("h2", "Keep pictures?"), el("p.muted.small", hint)),
    el(".row", button("Keep pictures", () => choose(false), "primary"), button("Count only", () => choose(true)))));
  addPanel(node, { above: true });
}
