// On the overview: each camera's lines and zones with their figures, and the alert for a shifted view.

import { subscribe } from "../../js/live.js";
import { liveOverlay } from "./overlay.js";
import { shiftAlert } from "./shift.js";
import { todayTable } from "./today.js";

export default function addCounting({ onTile }) {
  const tiles = new Map();
  onTile(({ name, node, picture }) => {
    const tile = { follow: liveOverlay(name, picture, { named: false }), today: todayTable(), shift: shiftAlert(name) };
    node.append(tile.today, tile.shift);
    tiles.set(name, tile);
  });

  async function update(tile, now) {
    const scene = now?.scene;
    tile.today.set(now);
    tile.shift.set(scene);
    await tile.follow(scene);
  }
  subscribe("counting", (cameras) => Promise.allSettled([...tiles].map(([name, tile]) => update(tile, cameras[name]))));
}
