// The site's time zone, which pictures are kept, and erasing them.

import { api } from "../../js/api.js";
import { el, fill } from "../../js/dom.js";
import * as format from "../../js/format.js";
import { badge, card, field, form, heading, table, toast } from "../../js/parts.js";

const GIGABYTE = 1e9;
const POLL_MS = 1000;

export default async function settingsPage() {
  const [site, zones] = await Promise.all([api.get("/api/preferences"), api.get("/api/time-zones")]);
  async function save(changes) {
    Object.assign(site, await api.patch("/api/preferences", changes));
    toast("Saved.");
  }
  return [heading("Settings"), el(".columns", el(".stack", zoneCard(site, zones, save), picturesCard(site, save)), el(".stack", await eraseCard(site)))];
}

function zoneCard(site, zones, save) {
  const choice = el("select", { name: "time_zone" }, zones.map((zone) => el("option", { selected: zone === site.time_zone }, zone)));
  const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return card({ title: "Time", hint: "Hours and days are cut by the site's clocks. Past counts follow a change, and none is lost." },
    form({ label: "Save the time zone", submit: save }, field("Time zone", choice, `This browser is in ${own}.`)));
}

function picturesCard(site, save) {
  const countOnly = el("input", { type: "checkbox", checked: site.count_only });
  const number = (name, value, range) => el("input", { type: "number", name, value, required: true, ...range });
  async function submit({ days, gigabytes }) {
    const changes = { count_only: countOnly.checked, keep_pictures_days: Number(days), least_free_bytes: Math.round(gigabytes * GIGABYTE) };
    const loss = changes.count_only ? !site.count_only && "Every stored snapshot and summary"
      : changes.keep_pictures_days < site.keep_pictures_days ? `Pictures older than ${format.plural(changes.keep_pictures_days, "day")}`
        : changes.least_free_bytes > Math.max(site.least_free_bytes, site.free_bytes) && "The disk has less room than that, so the oldest pictures";
    if (!loss || confirm(`${loss} will be erased. This cannot be undone.`)) await save(changes);
  }
  return card({ title: "Pictures", hint: "Tandem keeps snapshots and summaries, and does not record continuously. Counts and events never expire." },
    form({ label: "Save", submit },
      el(".fields",
        field("Days to keep pictures", number("days", site.keep_pictures_days, { min: 1, max: 3650 })),
        field("Space to leave free, in GB", number("gigabytes", site.least_free_bytes / GIGABYTE, { min: 0.1, max: 1e6, step: "any" }),
          `The oldest pictures go first. ${format.bytes(site.free_bytes)} is free now.`)),
      el("label.row", countOnly, "Count only: store no picture anywhere")));
}

async function eraseCard(site) {
  const list = el("div");
  const when = (seconds) => format.dateTime(seconds, site.time_zone);
  const columns = [
    { label: "Latest erasures", cell: ({ from_s, until_s }) => `${when(from_s)} to ${when(until_s)}` },
    { label: "State", right: true, cell: ({ finished }) => (finished ? badge("Erased", "good") : badge("Erasing", "warn")) },
  ];
  async function refresh() {
    const { items } = await api.get("/api/erasures", { limit: 5 });
    fill(list, items.length > 0 && table(columns, items));
    list.hidden = !items.length;
    if (items.some(({ finished }) => !finished)) setTimeout(refresh, POLL_MS);
  }
  async function submit(range, node) {
    if (!confirm("Erase every picture of this range, from all cameras? This cannot be undone.")) return;
    await api.post("/api/erasures", range);
    node.reset();
    await refresh();
  }
  await refresh();
  const moment = (name) => el("input", { type: "datetime-local", name, required: true });
  return card({ title: "Erase pictures", hint: "Removes the snapshots and summaries of a range, in the site's time. Its counts and events stay." },
    form({ label: "Erase", submit }, el(".fields", field("From", moment("since")), field("Until", moment("until")))), list);
}
