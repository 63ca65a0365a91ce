// Health as a badge and a sentence. Both are always there, so a change moves nothing on the page.

import { el, setText } from "../../js/dom.js";
import { badge } from "../../js/parts.js";

export function healthWords() {
  const [state, detail] = [badge(), el("span.health.live")];
  return {
    badge: el("span.live", { role: "status" }, state),
    detail,
    set(health) {
      state.set(health.summary, health.level);
      setText(detail, health.detail);
      detail.dataset.level = health.level;
    },
  };
}
