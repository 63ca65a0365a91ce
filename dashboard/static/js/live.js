// Live messages from the dashboard. It sends the next one on a channel only after this page has
// dealt with the last, and none while the tab is hidden.

import { io } from "../vendor/socket.io-client-4.8.4/socket.io.esm.min.js";
import { api } from "./api.js";

const RETRY_MS = 2000;
const handlers = new Map();
const socket = io({ transports: ["websocket"], reconnectionDelayMax: RETRY_MS, autoConnect: false });

/** Call `handler`, which may be async, with the newest message of `channel`. Returns a way to stop. */
export function subscribe(channel, handler) {
  handlers.set(channel, [...(handlers.get(channel) ?? []), handler]);
  if (!socket.active) socket.connect();
  declare();
  return () => {
    handlers.set(channel, handlers.get(channel).filter((other) => other !== handler));
    if (!handlers.get(channel).length) handlers.delete(channel);
    declare();
  };
}

function declare() {
  if (socket.connected) socket.emit("subscribe", document.hidden ? [] : [...handlers.keys()]);
}

function showOffline(offline) {
  document.body.classList.toggle("offline", offline);
  document.getElementById("offline").hidden = !offline;
}

socket.on("message", async (channel, message, acknowledge) => {
  try {
    await Promise.all((handlers.get(channel) ?? []).map((handler) => handler(message)));
  } finally {
    acknowledge();
  }
});
socket.on("connect", () => {
  showOffline(false);
  declare();
});
for (const event of ["disconnect", "connect_error"]) {
  socket.on(event, () => {
    showOffline(true);
    api.get("/api/session").catch(() => {}); // leads to the sign-in page if the session has ended
    if (!socket.active) setTimeout(() => socket.connect(), RETRY_MS);
  });
}
document.addEventListener("visibilitychange", declare);
