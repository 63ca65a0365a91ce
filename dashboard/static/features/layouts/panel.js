// On a camera's page: its shapes over the live picture, and what they count.

import { url } from "../../js/api.js";
import { el } from "../../js/dom.js";
import { subscribe } from "../../js/live.js";
import { card, notice } from "../../js/parts.js";
import { liveOverlay } from "./overlay.js";
import { shiftAlert } from "./shift.js";
import { todayTable } from "./today.js";

export default function addCounting({ name, tracked, addPanel }) {
  const [follow, today, shift, trouble] = [liveOverlay(name, tracked), todayTable(), shiftAlert(name), notice()];
  const nothing = el("p.muted", { hidden: true }, "Draw a line to count what crosses it, or a zone to see how long objects stay.");

  subscribe("counting", async (cameras) => {
    const scene = cameras[name]?.scene;
    today.set(cameras[name]);
    nothing.hidden = !scene || !today.hidden;
    trouble.set(scene?.cause && !today.hidden ? `${scene.cause}.` : "", "warn");
    shift.set(scene);
    if (!shift.isConnected) document.querySelector(".camera-page")?.before(shift);
    await follow(scene);
  });

  const links = el(".row",
    el("a.button", { href: url("/counts", { camera: name }) }, "Counts"),
    el("a.button", { href: url("/events", { camera: name }) }, "Events"),
    el("a.button.primary", { href: url("/layout", { name }) }, "Draw lines and zones"));
  addPanel(card({ title: "Counting", beside: links }, trouble, today, nothing), { order: 5 });
}
