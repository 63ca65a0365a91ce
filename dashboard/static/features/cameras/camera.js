// One camera: the last detected keyframe beside the live tracked frame. Features add the rest.

import { api, url } from "../../js/api.js";
import { el, setText } from "../../js/dom.js";
import * as format from "../../js/format.js";
import { subscribe } from "../../js/live.js";
import { button, card, heading, key, stats } from "../../js/parts.js";
import { DETECTED, Picture, livePicture } from "../../js/picture.js";
import { healthWords } from "./health.js";
import { strip, stripLegend } from "./strip.js";

export default async function cameraPage({ name }, extend) {
  const [cameras, edge] = await Promise.all([api.get("/api/cameras"), api.get("/api/edge"), api.get("/api/camera", { name })]);
  const mine = (fleet) => fleet.cameras.find((camera) => camera.name === name);
  let fleet = { cameras, edge };

  const tracked = livePicture(name, { caption: (box) => `${box.label} ${box.id}` });
  const detected = new Picture({
    label: `Last detected keyframe of ${name}`,
    colour: DETECTED,
    caption: (box) => `${box.label} ${format.percent(box.score)}`,
  });
  detected.say("Waiting for a keyframe…");
  detected.node.classList.add("live");
  const [trackedNote, detectedNote] = [el("span.muted.small"), el("span.muted.small")];
  tracked.paint((_, __, { frame, known }) =>
    setText(trackedNote, `Frame ${format.number(frame)}${known ? "" : ", objects unknown"}`));
  detected.paint((_, __, { frame, detection_s }) =>
    setText(detectedNote, `Frame ${format.number(frame)}, in ${format.duration(detection_s)}`));

  const [health, decisions, figures] = [healthWords(), strip(), cameraFigures()];
  const forget = button("Forget this camera", async () => {
    if (!confirm(`Forget ${name} and its controls? It needs a new code to return. Its counts stay.`)) return;
    await api.delete("/api/camera", { name });
    location.assign("/");
  });
  const watchers = [(camera) => {
    forget.hidden = camera.health.summary !== "Offline";
    if (detected.shown && camera.status && isOutdated(detected.shown, camera.status)) {
      detected.clear("Waiting for a keyframe…");
      setText(detectedNote, "");
    }
    health.set(camera.health);
    if (camera.health.level === "bad" && !tracked.shown) tracked.say("No live picture");
    decisions.set(camera.status?.decisions);
    figures.set({ ...camera.status, edge: fleet.edge.status });
  }];
  subscribe(`detected/${name}`, (keyframe) => detected.show(keyframe));
  subscribe("fleet", (news) => {
    if (!mine(news)) return location.assign("/"); // it has been forgotten
    fleet = news;
    watchers.forEach((watch) => watch(mine(fleet)));
  });

  watchers[0](mine(fleet));

  const [wide, side] = [el(".stack.wide"), el(".stack.side")];
  extend({
    name,
    tracked,
    detected,
    addPanel(node, { order = 50, narrow = false } = {}) {
      node.dataset.order = order;
      const column = narrow ? side : wide;
      column.insertBefore(node, [...column.children].find((other) => other.dataset.order > order) ?? null);
    },
    onCamera(watch) {
      watchers.push(watch);
      watch(mine(fleet));
    },
  });

  return [
    el(".stack", { "--gap": "6px" },
      heading(name, forget, cameras.length > 1 && switcher(name, cameras)),
      el("p.row.muted", health.badge, health.detail)),
    el(".camera-page",
      el(".stack",
        el(".columns.pair",
          card({ title: key("detected", "Detected at the edge"), beside: detectedNote }, detected.node),
          card({ title: key("tracked", "Tracked on the camera"), beside: trackedNote }, tracked.node)),
        card({ title: "Decisions, frame by frame", beside: stripLegend() }, decisions, figures)),
      side,
      wide),
  ];
}

/** It shows another source, or what has since become private. */
function isOutdated(keyframe, status) {
  return keyframe.session !== status.session || keyframe.frame < status.pictures_from;
}

function cameraFigures() {
  const figures = stats({
    "In view": (now) => format.number(now.objects),
    "Frames/s": (now) => format.brief(now.frames_per_s),
    "Keyframes/s": (now) => format.brief(now.keyframes_per_s),
    "Camera queue": (now) => format.number(now.queue_length),
    "Edge queue": (now) => format.number(now.edge?.queue_length),
    Handling: (now) => format.duration(now.handling_s),
    Waiting: (now) => format.duration(now.waiting_s),
    "Frames dropped": (now) => format.number(now.dropped),
  });
  figures.classList.add("live", "dense");
  return figures;
}

function switcher(name, cameras) {
  const next = cameras[(cameras.findIndex((camera) => camera.name === name) + 1) % cameras.length];
  return el("a.button", { href: url("/camera", { name: next.name }) }, "Next camera");
}
