// A lane for each camera, by group: when it kept pictures, and its pace now.

import { api } from "../../js/api.js";
import { el, fill, setText, svg } from "../../js/dom.js";
import * as format from "../../js/format.js";
import { badge, card, choices, empty } from "../../js/parts.js";
import { editGroup } from "./editor.js";
import { offsetSeconds } from "./order.js";
import { COORDINATIONS, MODES } from "./words.js";

const BINS = 120;
const REFRESH_S = 5;
const DAY_S = 86400;
const SPANS = { 600: "10 min", 3600: "Hour", [DAY_S]: "Day", [7 * DAY_S]: "Week" };
const TICKS_S = { 600: 180, 3600: 900, [DAY_S]: DAY_S / 4, [7 * DAY_S]: 2 * DAY_S };
const LEAST_DRAG = 0.01; // of a lane; less is a click, which clears the choice

/** Dragging along a lane puts that range in the form `order`. Otherwise it holds the whole span. */
export function timeline(zone, order) {
  const [sections, axis] = [el(".lanes"), el(".axis.muted.small", { "aria-hidden": "true" })];
  const spans = choices("Span", SPANS, (value) => {
    [span_s, picked] = [Number(value), false];
    refresh();
  });
  const add = el("button", { type: "button", onclick: () => editGroup(null, pacing) }, "New group");
  let [span_s, from_s, picked, lanes] = [3600, 0, false, new Map()];
  let pacing, arranged;

  async function refresh() {
    const [asked_s, bin_s] = [span_s, span_s / BINS];
    const until_s = Math.ceil(Date.now() / 1000 / bin_s) * bin_s; // so that bars keep their heights
    const counted = await api.get("/api/timeline", { from_s: until_s - span_s, until_s, bins: BINS }).catch(() => null);
    if (!counted || asked_s !== span_s) return; // the page already says when the dashboard is away
    from_s = until_s - span_s;
    const most = Object.values(counted.cameras).reduce((most, counts) => Math.max(most, ...counts), 1);
    for (const [name, counts] of Object.entries(counted.cameras)) lanes.get(name)?.draw(counts, most);
    fill(axis, ticks(from_s, span_s, zone));
    if (!picked && !order.node.querySelector("input:focus")) order.suggest(from_s, Math.min(until_s, Date.now() / 1000));
    shade();
  }

  function shade() {
    const [start, end] = picked ? order.range().map((seconds) => Math.min(Math.max((seconds - from_s) / span_s, 0), 1)) : [0, 0];
    sections.style.setProperty("--start", start);
    sections.style.setProperty("--end", Math.max(start, end));
  }

  function drag(down) {
    const bars = down.currentTarget;
    const { left, width } = bars.getBoundingClientRect();
    const place = (event) => Math.min(Math.max((event.clientX - left) / width, 0), 1);
    bars.setPointerCapture(down.pointerId);
    bars.onpointermove = bars.onpointerup = (event) => {
      const [start, end] = [place(down), place(event)].sort((a, b) => a - b);
      picked = end - start > LEAST_DRAG;
      order.suggest(...(picked ? [start, end] : [0, 1]).map((part) => from_s + part * span_s));
      shade();
    };
    bars.onlostpointercapture = () => (bars.onpointermove = bars.onpointerup = null);
  }

  function arrange() {
    const { cameras, groups } = pacing;
    lanes = new Map(cameras.map(({ name }) => [name, lane(name, drag)]));
    const alone = cameras.filter(({ group }) => group === null).map(({ name }) => name);
    const rows = (names) => names.map((name) => lanes.get(name)?.node);
    fill(sections,
      groups.map((group) => el("section", groupHeader(group, () => editGroup(group, pacing)), rows(group.cameras))),
      alone.length > 0 && el("section", groups.length > 0 && el("header.row", el("h3", "On their own")), rows(alone)),
      cameras.length ? axis : empty("No camera has joined yet", "Each gets a lane here, which shows when it saw something."));
    add.disabled = !alone.length;
    refresh();
  }

  function set(latest) {
    pacing = latest;
    if (arranged !== (arranged = JSON.stringify([pacing.groups, pacing.cameras.map(({ name }) => name)]))) arrange();
    for (const member of pacing.cameras) lanes.get(member.name).set(member);
  }

  spans.set(String(span_s));
  let beats = 0;
  // Long spans cost more to count, and change more slowly.
  setInterval(() => document.hidden || (span_s >= DAY_S && ++beats % 12) || refresh(), REFRESH_S * 1000);
  order.node.addEventListener("input", ({ target }) => {
    picked ||= target.type === "datetime-local";
    shade();
  });
  const hint = `Bars show when each camera kept pictures. Drag along them, or type a range, to summarise it. Times are in ${zone}.`;
  return { node: card({ title: "Timeline", hint, beside: el(".row", spans, add) }, sections, order.node), set };
}

function groupHeader(group, edit) {
  const method = group.cameras.length > 1 ? `${COORDINATIONS[group.coordination]} · ` : "";
  return el("header.row", el("h3", group.name), el("span.muted.small", method + MODES[group.mode]),
    el("button.quiet", { type: "button", "aria-label": `Edit ${group.name}`, onclick: edit }, "Edit"));
}

function lane(name, onpointerdown) {
  const [pace, looking, shape] = [badge(), el("span.muted.small"), svg("path")];
  const picture = svg("svg", { viewBox: `0 0 ${BINS} 1`, preserveAspectRatio: "none", role: "img" }, shape);
  const node = el(".lane", el("span.name", { title: name }, name), el(".pace.live", pace, looking), el(".bars", { onpointerdown }, picture));

  function draw(counts, most) {
    // A single picture still shows, however busy other times were.
    const bar = (count, bin) => (count ? `M${bin} 1v${-0.15 - (0.75 * count) / most}h0.8V1z` : "");
    shape.setAttribute("d", counts.map(bar).join(""));
    picture.ariaLabel = `${name} kept ${format.plural(counts.reduce((sum, count) => sum + count), "picture")}`;
  }
  function set({ status, joined, main_view }) {
    if (!status) pace.set("Offline", "bad");
    else if (!joined) pace.set("Joining", "warn");
    else if (main_view) pace.set("Main view", "good");
    else pace.set(`${format.capital(status.pace)} pace`);
    setText(looking, status ? `looks at ${format.percent(status.looked_share)}` : "");
  }
  return { node, draw, set };
}

function ticks(from_s, span_s, timeZone) {
  const [step_s, offset_s] = [TICKS_S[span_s], offsetSeconds(from_s, timeZone)];
  const style = step_s < DAY_S ? { timeStyle: "short" } : { month: "short", day: "numeric" };
  const marks = [];
  for (let at_s = Math.ceil((from_s + offset_s) / step_s) * step_s - offset_s; at_s < from_s + span_s; at_s += step_s) {
    marks.push(el("span", { "--at": (at_s - from_s) / span_s }, new Date(at_s * 1000).toLocaleString(undefined, { ...style, hourCycle: "h23", timeZone })));
  }
  return marks;
}
