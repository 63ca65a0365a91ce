// One summary: its video, and the storyboard that leads into it.

import { api } from "../../js/api.js";
import { el, fill } from "../../js/dom.js";
import * as format from "../../js/format.js";
import { empty, load, loading } from "../../js/parts.js";
import { playingTime, range, subject } from "./words.js";

const INTO_FRAME_S = 0.02; // a seek to a frame's very start may show the one before

export function player(zone) {
  const node = el("section.card.player", { "aria-label": "Player" }, loading());

  function show(summary) {
    fill(node);
    load(node, async () => (summary ? view(await api.get(`/api/summaries/${summary.token}`), zone) : nothingYet()));
  }
  return { node, show };
}

function nothingYet() {
  return empty("No summary yet", "One is made after each hour in which something moved. To have one now, choose a range below.");
}

function view(summary, zone) {
  const header = (...beside) => el("header", el("h2", subject(summary)), el("p.muted.small", range(summary, zone)), beside);
  if (summary.state === "waiting") return [header(), el(".screen.loading", { role: "status" }, "Making this summary…")];
  if (summary.state === "failed") return [header(), empty("This summary could not be made", `${format.capital(summary.problem)}.`)];
  if (summary.state === "empty") {
    return [header(), empty("No pictures in this range", "Nothing moved, the cameras were off, or the pictures have expired or been erased.")];
  }
  const src = `/api/summaries/${summary.token}/video`;
  const video = el("video.screen", { src, controls: true, playsinline: true, preload: "auto", "aria-label": `Summary of ${subject(summary)}` });
  const download = el("a.button", { href: `${src}?download=true`, download: true }, "Download",
    el("span.muted.small", `${playingTime(summary.length_s)} · ${format.bytes(summary.size_bytes)}`));
  return [header(download), video, storyboard(summary.cards, video, zone)];
}

/** One stop for the Tab key; the arrow keys move along it. */
function storyboard(cards, video, zone) {
  const buttons = cards.map((card, index) =>
    el("button.shot", { type: "button", tabindex: index ? -1 : 0, onclick: () => play(card) },
      el("img", { src: card.still, alt: "", loading: "lazy" }),
      el("span", el("b", format.time(card.start_s, zone)), " ", card.camera)));
  const node = el(".storyboard", { role: "toolbar", "aria-label": "Storyboard" }, buttons);

  function play(card) {
    video.currentTime = card.position_s + INTO_FRAME_S;
    video.play().catch(() => {}); // a pause before it starts is no fault
  }
  node.addEventListener("keydown", (event) => {
    const at = buttons.indexOf(event.target);
    const next = buttons[{ ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: buttons.length - 1 }[event.key]];
    if (!next) return;
    event.preventDefault();
    buttons.forEach((button) => (button.tabIndex = button === next ? 0 : -1));
    next.focus();
  });
  video.addEventListener("timeupdate", () => {
    const playing = buttons[cards.findLastIndex((card) => card.position_s <= video.currentTime)];
    if (!playing || playing.ariaCurrent) return;
    buttons.forEach((button) => (button.ariaCurrent = button === playing ? "true" : null));
    if (!node.matches(":hover, :focus-within")) node.scrollTo({ left: playing.offsetLeft - node.clientWidth / 3 });
  });
  return node;
}
