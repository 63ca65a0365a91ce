// Federated learning: what is happening now, who runs what, and how it came to that.

import { api, keepFresh } from "../../js/api.js";
import { el, fill } from "../../js/dom.js";
import * as format from "../../js/format.js";
import { badge, button, card, heading, notice, stats } from "../../js/parts.js";
import { rewardCurves } from "./curves.js";
import { camerasTable, roundsTable, versionsTable } from "./tables.js";

const REFRESH_MS = 2000;
const ROWS = 8;
const MOST_ROWS = 500;
const CHARTED_ROUNDS = 144;

export default async function learningPage() {
  const [state, failure, curves] = [badge(), notice(), rewardCurves()];
  const [actions, cameras, versions, rounds] = [el(".row"), el("div"), el(".stack"), el(".stack")];
  const figures = stats({
    "Live version": ({ live, pinned }) => (pinned ? `${live}, pinned` : `${live}`),
    "Cameras learning": ({ cameras, paused }) => `${paused ? 0 : cameras.filter(({ status }) => status?.mode === "federated").length} of ${cameras.length}`,
    "Next round": nextRound,
    "Weights refused": ({ status }) => format.number(status && Object.values(status.refused).reduce((sum, count) => sum + count, 0)),
  });
  const shown = { versions: ROWS, rounds: ROWS };
  let latest = 0;

  /** A button for an order. With a `question` it asks first. */
  function order(label, body, question) {
    const node = button(label, async () => {
      if (question && !confirm(question)) return;
      await api.post("/api/learning", body);
      await refresh();
    });
    node.dataset.order = JSON.stringify(body);
    return node;
  }

  function more(list, page) {
    const hasMore = page.items.length > shown[list] || page.next_cursor !== null;
    return hasMore && shown[list] < MOST_ROWS && button(`Show more ${list}`, () => {
      shown[list] = Math.min(shown[list] * 4, MOST_ROWS);
      return refresh();
    });
  }

  async function refresh() {
    const attempt = ++latest;
    const [now, versionPage, roundPage] = await Promise.all([
      api.get("/api/learning"),
      api.get("/api/learning/versions", { limit: shown.versions }),
      api.get("/api/learning/rounds", { limit: Math.max(shown.rounds, CHARTED_ROUNDS) }),
    ]);
    if (attempt !== latest) return;
    state.set(...describe(now));
    figures.set(now);
    curves.set(roundPage.items.toReversed());
    redraw(actions,
      order(now.paused ? "Resume" : "Pause", { action: now.paused ? "resume" : "pause" }),
      now.pinned ? order("Unpin", { action: "unpin" }) : order("Pin", { action: "pin", version: now.live }),
      now.earlier && order(`Roll back to ${now.earlier}`, { action: "roll back", version: now.live },
        `Go back to version ${now.earlier}? Every camera on version ${now.live} goes back, even one that counts.`));
    redraw(cameras, camerasTable(now, order));
    redraw(versions, versionsTable(versionPage.items, now, order), more("versions", versionPage));
    redraw(rounds, roundsTable(roundPage.items.slice(0, shown.rounds), now), more("rounds", roundPage));
  }

  await refresh();
  const page = el(".stack.learning",
    card({ title: "Now", hint: "Cameras learn when to send a keyframe, and the edge averages what they learn. Only weights travel.", beside: actions }, figures),
    curves,
    card({ title: "Cameras", hint: "A camera that counts keeps its version until you accept a new one." }, cameras),
    el(".columns", { "--column": "560px" },
      card({ title: "Versions", hint: "A new version goes live only if it earns no less than the live one on every replayed clip." }, versions),
      card({ title: "Rounds", hint: "A round finishes without cameras that are slow or absent." }, rounds)));
  keepFresh(() => refresh().then(() => failure.set(""), (error) => {
    failure.set(`${error.message} What is shown may be out of date.`, "bad");
    state.set("Unknown");
  }), REFRESH_MS);
  return [heading("Learning", state), failure, page];
}

function describe({ status, paused }) {
  if (!status) return ["Edge offline", "bad"];
  if (paused) return ["Paused", "warn"];
  if (status.round !== null) return [`Round ${status.round} is open`, "good"];
  if (status.checking !== null) return [`Replaying version ${status.checking}`, "good"];
  return ["Gathering answers", "good"];
}

function nextRound({ status, paused }) {
  if (!status || paused || status.round !== null || status.checking !== null) return "–";
  return status.next_round_in_s >= 1 ? `in ${format.duration(status.next_round_in_s)}` : "Needs answers";
}

/** Replace the content only if it differs, and keep the keyboard on the button that it was on. */
function redraw(parent, ...children) {
  const next = el("div", children);
  if (next.innerHTML === parent.drawn) return;
  parent.drawn = next.innerHTML;
  const before = [...parent.querySelectorAll("button")];
  const place = before.indexOf(document.activeElement);
  const after = [...fill(parent, ...next.children).querySelectorAll("button")];
  if (place < 0) return;
  const same = after.find(({ dataset }) => dataset.order === before[place].dataset.order);
  (same ?? after[Math.min(place, after.length - 1)])?.focus({ preventScroll: true });
}
