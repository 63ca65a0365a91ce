// On the overview: each camera's lines and zones with their figures, and the alert for a shifted view.

import { api } from "../../js/api.js";
import { subscribe } from "../../js/live.js";
import { overlay, toShapes } from "./shapes.js";
import { shiftAlert } from "./shift.js";
import { todayTable } from "./today.js";

export default function addCounting({ onTile }) {
  const tiles = new Map();
  onTile(({ name, node, picture }) => {
    const tile = { picture, shapes: overlay(picture, { named: false }), today: todayTable(), shift: shiftAlert(name), version: 0 };
    node.append(tile.today, tile.shift);
    tiles.set(name, tile);
  });

  async function update([name, tile], now) {
    const scene = now?.scene;
    tile.today.set(now);
    tile.shift.set(scene);
    if (scene?.withheld) tile.picture.say("Pictures are withheld");
    if (!scene || scene.layout_version === tile.version) return;
    tile.shapes.set(toShapes((await api.get("/api/camera/layout", { name })).layout));
    tile.version = scene.layout_version;
  }
  subscribe("counting", (cameras) => Promise.allSettled([...tiles].map((entry) => update(entry, cameras[entry[0]]))));
}
