// Every camera live, under the edge that they share.

import { url } from "../../js/api.js";
import { el, fill } from "../../js/dom.js";
import * as format from "../../js/format.js";
import { subscribe } from "../../js/live.js";
import { badge, card, empty, heading, loading, stats, table } from "../../js/parts.js";
import { livePicture } from "../../js/picture.js";
import { healthWords } from "./health.js";
import { strip } from "./strip.js";

const WORKER_COLUMNS = [
  { label: "Worker", cell: (worker) => worker.name ?? "This machine" },
  { label: "Detector", cell: (worker) => `${worker.detector} on ${device(worker)}` },
  { label: "Load", right: true, cell: (worker) => (worker.up ? format.percent(worker.load) : "Offline") },
  { label: "A keyframe", right: true, cell: (worker) => format.duration(worker.job_s) },
  { label: "Answered", right: true, cell: (worker) => format.number(worker.answered) },
];

export default function overview(_, extend) {
  const summary = badge();
  const edge = edgeCard();
  const grid = el(".tiles.cameras", loading());
  const [notices, panels] = [el(".stack.notices"), el(".stack", edge)];
  const tiles = new Map();
  const tileHooks = [];

  subscribe("fleet", (fleet) => {
    edge.set(fleet.edge);
    if (!tiles.size || tiles.size !== fleet.cameras.length || fleet.cameras.some(({ name }) => !tiles.has(name))) arrange(fleet.cameras);
    for (const camera of fleet.cameras) tiles.get(camera.name).set(camera);
    const troubled = fleet.cameras.filter(({ health }) => health.level !== "good").length;
    if (troubled) summary.set(`${format.plural(troubled, "camera needs", "cameras need")} attention`, "warn");
    else summary.set(tiles.size ? `${format.plural(tiles.size, "camera")} live` : "", "good");
  });

  function arrange(cameras) {
    for (const name of tiles.keys()) if (!cameras.some((camera) => camera.name === name)) tiles.delete(name);
    for (const { name } of cameras.filter(({ name }) => !tiles.has(name))) {
      tiles.set(name, cameraTile(name));
      tileHooks.forEach((hook) => hook(tiles.get(name)));
    }
    if (cameras.length) fill(grid, cameras.map(({ name }) => tiles.get(name).node));
    else if (!grid.querySelector(".empty")) fill(grid, noCameras());
  }

  extend({
    addPanel: (node, { above = false } = {}) => (above ? notices : panels).append(node),
    onTile(hook) {
      tileHooks.push(hook);
      tiles.forEach((tile) => hook(tile));
    },
  });
  return [heading("Overview", el("span.live", summary)), notices, grid, panels];
}

function noCameras() {
  return empty("No camera has joined yet",
    el("a", { href: "/add-camera" }, "Add a camera"), " to get one line to paste on a Pi. It then appears here by itself.");
}

function cameraTile(name) {
  const picture = livePicture(name);
  const [health, decisions] = [healthWords(), strip()];
  const figures = stats({
    "In view": (status) => format.number(status?.objects),
    "Frames/s": (status) => format.brief(status?.frames_per_s),
    "Keyframes/s": (status) => format.brief(status?.keyframes_per_s),
    Uplink: (status) => format.byteRate(status?.uplink_bytes_per_s),
  });
  figures.classList.add("compact", "live");
  const link = el("a", { href: url("/camera", { name }) }, name);
  const node = card({ title: link, hint: health.detail, beside: health.badge }, picture.node, decisions, figures);
  node.classList.add("tile");

  function set(camera) {
    health.set(camera.health);
    if (camera.health.level === "bad" && !picture.shown) picture.say("No live picture");
    decisions.set(camera.status?.decisions);
    figures.set(camera.status);
  }
  return { name, node, picture, set };
}

function device({ provider }) {
  return provider.replace("ExecutionProvider", "");
}

function edgeCard() {
  const health = healthWords();
  const figures = stats({
    Detector: (status) => status?.detector.split("/").at(-1) ?? "–",
    "Runs on": (status) => (status ? device(status) : "–"),
    Load: (status) => format.percent(status?.load),
    Queue: (status) => (status ? `${status.queue_length} of ${status.queue_capacity}` : "–"),
    Detection: (status) => format.duration(status?.detection_s),
    Answered: (status) => format.number(status?.answered),
    Dropped: (status) => format.number(status && Object.values(status.dropped).reduce((sum, count) => sum + count, 0)),
  });
  figures.classList.add("live", "dense");
  const workers = el(".live");
  const node = card({ title: "Edge", hint: health.detail, beside: health.badge }, figures, workers);
  node.set = (edge) => {
    health.set(edge.health);
    figures.set(edge.status);
    workers.hidden = !(edge.status?.workers.length > 1);
    if (!workers.hidden) fill(workers, table(WORKER_COLUMNS, edge.status.workers));
  };
  return node;
}
