// The Learning page's tables. `order(label, body)` makes a button that steers learning.

import { url } from "../../js/api.js";
import { el } from "../../js/dom.js";
import * as format from "../../js/format.js";
import { badge, empty, table } from "../../js/parts.js";

const VERDICTS = {
  shipped: ["Shipped"],
  checking: ["Replaying"],
  passed: ["Passed"],
  worse: ["Did worse", "warn"],
  unchecked: ["Not replayed", "bad"],
  "rolled back": ["Rolled back", "warn"],
};
const PINNABLE = ["shipped", "passed", "rolled back"];

export function camerasTable(now, order) {
  if (!now.cameras.length) return empty("No cameras yet", "A camera takes part as soon as it joins.");
  const accept = ({ name }) => Object.assign(order(`Accept version ${now.live}`, { action: "accept", version: now.live, camera: name }),
    { ariaLabel: `Accept version ${now.live} for ${name}` });
  return table([
    { label: "Camera", cell: ({ name }) => el("a.wraps", { href: url("/camera", { name }) }, name) },
    { label: "State", cell: (camera) => badge(...stateOf(camera, now)) },
    { label: "Runs", cell: policyOf },
    { label: "Detail", cell: (camera) => el("p.wraps.muted", detailOf(camera, now)) },
    { label: "Update", right: true, cell: (camera) => camera.counts && camera.assigned !== now.live && accept(camera) },
  ], now.cameras);
}

export function versionsTable(versions, now, order) {
  const mayPin = ({ id, verdict, inputs }) => PINNABLE.includes(verdict) && inputs === now.status?.inputs && !(now.pinned && id === now.live);
  const pin = ({ id }) => Object.assign(order("Pin", { action: "pin", version: id }), { ariaLabel: `Pin version ${id}` });
  return table([
    { label: "Version", cell: ({ id }) => el("b", `Version ${id}`) },
    { label: "State", cell: ({ id, verdict }) => (id === now.live ? badge(now.pinned ? "Pinned" : "Live", "good") : badge(...VERDICTS[verdict])) },
    { label: "Reward in the replay", cell: replayOf },
    { label: "Use", right: true, cell: (version) => mayPin(version) && pin(version) },
  ], versions);
}

export function roundsTable(rounds, now) {
  if (!rounds.length) return empty("No rounds yet", "One opens when its time has come and a camera has enough new answers.");
  function outcomeOf({ id, duration_s, version }) {
    if (duration_s === null) return id === now.status?.round ? "Open" : "Not finished";
    return version === null ? "No version" : `Version ${version}`;
  }
  return table([
    { label: "Round", cell: ({ id }) => el("b", `Round ${id}`) },
    { label: "Opened", cell: ({ opened_s }) => format.dateTime(opened_s) },
    { label: "Cameras", cell: ({ cameras }) => el("p.wraps.muted", attendance(cameras)) },
    { label: "Made", right: true, cell: outcomeOf },
  ], rounds);
}

function stateOf({ status, assigned }, { paused }) {
  if (!status) return ["Offline", "bad"];
  if (status.mode === "rule") return ["Not learning"];
  if (status.problem) return ["Version refused", "bad"];
  if (status.version !== assigned) return ["Updating", "warn"];
  if (paused) return ["Paused", "warn"];
  if (status.mode === "individual") return ["Alone"];
  if (status.round !== null) return ["Learning", "good"];
  return [status.ready ? "Ready" : "Gathering", "good"];
}

function policyOf({ status, assigned }) {
  if (status?.mode === "rule") return "A fixed rule";
  if (status?.mode === "individual") return "Its own policy";
  const version = status ? status.version : assigned;
  return version === null ? "The shipped policy" : `Version ${version}`;
}

function detailOf({ status, counts, assigned }, { live }) {
  if (status?.problem) return `${format.capital(status.problem)}.`;
  if (status?.mode === "rule") return "Set its policy to ada to take part.";
  if (counts && assigned !== live) return "It counts, so it waits for you.";
  return status && `${format.plural(status.answers, "new answer")} to learn from.`;
}

function replayOf({ scores, problem, verdict }) {
  if (problem) return el("p.wraps.muted", `${format.capital(problem)}.`);
  if (verdict === "shipped") return el("p.wraps.muted", "Came with Tandem.");
  return Object.entries(scores).map(([clip, [before, after]]) =>
    el("p.wraps", el("span.muted", `${clip}: `), `${format.number(before, 3)} to ${format.number(after, 3)}`));
}

/** "2 averaged; Gate: absent" */
function attendance(cameras) {
  const others = Object.entries(cameras).filter(([, result]) => result !== "averaged");
  const averaged = Object.keys(cameras).length - others.length;
  return [averaged && `${averaged} averaged`, ...others.map(([name, result]) => `${name}: ${result}`)].filter(Boolean).join("; ");
}
