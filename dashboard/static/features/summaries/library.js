// The list of summaries. It follows the store, and keeps the player on one that still exists.

import { api, url } from "../../js/api.js";
import { el } from "../../js/dom.js";
import { badge, card, load, paged } from "../../js/parts.js";
import { playingTime, range, subject } from "./words.js";

const STATES = { waiting: ["Making", "warn"], empty: ["No pictures"], failed: ["Failed", "bad"] };

/** `token` names the summary to begin with. `show` is given each summary to play, or nothing. */
export function library(zone, token, show) {
  const list = el(".shelf");
  let revision, shown;

  function choose(summary) {
    token = summary?.token;
    history.replaceState(null, "", url(location.pathname, { summary: token }));
    for (const entry of list.querySelectorAll(".entry")) entry.ariaCurrent = entry.value === token ? "true" : null;
    const state = `${token} ${summary?.state}`;
    if (state !== shown) show(summary);
    shown = state;
  }

  function entry(summary) {
    const attributes = { type: "button", value: summary.token, "aria-current": summary.token === token && "true", onclick: () => choose(summary) };
    return el("button.entry", attributes,
      el("b", subject(summary)),
      summary.state === "ready" ? el("span.muted", playingTime(summary.length_s)) : badge(...STATES[summary.state]),
      el("span.muted.small", range(summary, zone)));
  }

  async function refresh() {
    const [focused, before] = [list.contains(document.activeElement) && document.activeElement.value, token];
    let listed = [];
    await load(list, () => paged("/api/summaries", {}, (summaries) => {
      listed = summaries;
      return summaries.length ? el("div", summaries.map(entry)) : el("p.muted", "None yet.");
    }));
    if (focused) list.querySelector(`[value="${focused}"]`)?.focus({ preventScroll: true });
    let present;
    try {
      present = before && (await api.get(`/api/summaries/${encodeURIComponent(before)}`));
    } catch ({ status }) {
      if (status !== 404) return; // it may well still exist, so let it play
    }
    if (token === before) choose(present || (listed.find(({ state }) => state === "ready") ?? listed[0]));
  }

  function set(pacing) {
    if (pacing.revision !== revision) refresh();
    revision = pacing.revision;
  }
  const node = card({ title: "Latest" }, list);
  node.classList.add("library");
  return { node, set, choose };
}
