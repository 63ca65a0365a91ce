// The strip of decisions: one mark for each recent frame, with the newest on the right.

import { colour, el, fitCanvas } from "../../js/dom.js";
import { plural } from "../../js/format.js";
import { key } from "../../js/parts.js";

const FRAMES = 120;
// By the letters of the camera's heartbeat. Heights differ too, so colour is not the only sign.
const MARKS = {
  t: { label: "Tracked", colour: "tracked", height: 0.3 },
  k: { label: "Keyframe away", colour: "violet", height: 0.65 },
  a: { label: "Keyframe answered", colour: "detected", height: 1 },
  x: { label: "Keyframe lost", colour: "bad", height: 0.5 },
};

/** An element with `.set(decisions)`. */
export function strip() {
  const canvas = el("canvas.strip.live", { role: "img" });
  canvas.set = (decisions = "") => {
    const { context, width, height } = fitCanvas(canvas);
    const step = width / FRAMES;
    const colours = new Map(Object.values(MARKS).map((mark) => [mark, colour(mark.colour)]));
    [...decisions].forEach((letter, index) => {
      const mark = MARKS[letter] ?? MARKS.t;
      context.fillStyle = colours.get(mark);
      context.fillRect(width - (decisions.length - index) * step, height, step * 0.7, -height * mark.height);
    });
    canvas.ariaLabel = `${plural(decisions.replaceAll("t", "").length, "keyframe")} in the last ${plural(decisions.length, "frame")}`;
  };
  return canvas;
}

export function stripLegend() {
  return el(".row.muted.small", Object.values(MARKS).map((mark) => key(mark.colour, mark.label)));
}
