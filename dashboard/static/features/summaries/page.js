// Summaries: the one that is playing, the others, and what each camera is doing towards the next.

import { api } from "../../js/api.js";
import { el } from "../../js/dom.js";
import * as format from "../../js/format.js";
import { subscribe } from "../../js/live.js";
import { badge, heading, notice } from "../../js/parts.js";
import { library } from "./library.js";
import { orderForm } from "./order.js";
import { player } from "./player.js";
import { timeline } from "./timeline.js";

export default async function summariesPage({ summary: asked }) {
  const [pacing, { time_zone: zone }] = await Promise.all([api.get("/api/pacing"), api.get("/api/timeline", { from_s: 0, until_s: 1, bins: 1 })]);
  const [room, trouble] = [badge(), notice()];
  const screen = player(zone);
  const shelf = library(zone, asked, screen.show);
  const order = orderForm(zone, (summary) => {
    shelf.choose(summary);
    screen.node.scrollIntoView({ block: "nearest" });
  });
  const lanes = timeline(zone, order);

  function set(pacing) {
    const { archive } = pacing;
    room.set(archive?.storing ? `${format.bytes(archive.used_bytes)} of ${format.bytes(archive.budget_bytes)} used` : "");
    trouble.set(...troubleOf(archive));
    for (const part of [shelf, lanes, order]) part.set(pacing);
  }

  set(pacing);
  subscribe("pacing", set);
  return [heading("Summaries", el("span.live", room)), trouble, el(".theatre", screen.node, shelf.node), lanes.node];
}

function troubleOf(archive) {
  if (!archive) return ["The edge is silent. Cameras hold their latest pictures for it, and no summary can be made.", "warn"];
  if (archive.problem) return [archive.problem, "bad"];
  if (archive.storing) return [];
  return [`No pictures are stored and no summaries are made, because ${archive.budget_bytes ? "the site is in count-only mode" : "their budget is 0"}.`];
}
