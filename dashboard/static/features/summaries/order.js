// Ordering a summary of any range. Its times are typed in the site's time zone.

import { api } from "../../js/api.js";
import { el, fill } from "../../js/dom.js";
import { field, form } from "../../js/parts.js";

const LENGTHS = { 30: "30 seconds", 120: "2 minutes", 300: "5 minutes", 600: "10 minutes" };

export function orderForm(zone, onOrdered) {
  const cameras = el("select", { name: "cameras" });
  const [from, until] = [0, 1].map(() => el("input", { type: "datetime-local", required: true }));
  const longest = el("select", { name: "longest_s" }, Object.entries(LENGTHS).map(([value, text]) => el("option", { value, selected: value === "120" }, text)));
  // A time that was not typed is kept exactly, since an hour comes twice when the clocks go back.
  const suggested = new Map();
  const read = (input) => (input.value === typed(suggested.get(input) ?? 0, zone) ? suggested.get(input) : unixSeconds(input.value, zone));
  let offered;

  async function submit(values) {
    const scope = { cameras: JSON.parse(values.cameras), from_s: read(from), until_s: read(until), longest_s: Number(values.longest_s) };
    onOrdered(await api.post("/api/summaries", scope));
  }

  function set(pacing) {
    const options = [["All cameras", []], ...pacing.groups.map((group) => [`${group.name} (group)`, group.cameras]), ...pacing.cameras.map(({ name }) => [name, [name]])];
    if (offered === (offered = JSON.stringify(options))) return;
    const chosen = cameras.value;
    fill(cameras, options.map(([text, names]) => el("option", { value: JSON.stringify(names), selected: JSON.stringify(names) === chosen }, text)));
  }

  /** Widened to whole minutes, which is what the fields hold. */
  function suggest(from_s, until_s) {
    suggested.set(from, Math.floor(from_s / 60) * 60).set(until, Math.ceil(until_s / 60) * 60);
    suggested.forEach((seconds, input) => (input.value = typed(seconds, zone)));
  }

  const node = form({ label: "Summarise", submit },
    el(".fields", field("Cameras", cameras), field("From", from), field("Until", until), field("At most", longest)));
  node.classList.add("order");
  return { node, set, suggest, range: () => (from.value && until.value ? [read(from), read(until)] : [0, 0]) };
}

/** How far the clocks of `timeZone` are ahead of UTC at that time. */
export function offsetSeconds(seconds, timeZone) {
  const name = new Date(seconds * 1000).toLocaleString("en", { timeZone, timeZoneName: "longOffset" });
  const [, sign, hours, minutes] = name.match(/GMT([+-])(\d+):(\d+)/) ?? [0, "+", 0, 0];
  return Number(sign + (hours * 3600 + minutes * 60));
}

function typed(seconds, zone) {
  return new Date((seconds + offsetSeconds(seconds, zone)) * 1000).toISOString().slice(0, 16);
}

function unixSeconds(text, zone) {
  const asUtc = Date.parse(`${text}Z`) / 1000;
  return asUtc - offsetSeconds(asUtc - offsetSeconds(asUtc, zone), zone);
}
