// The alert for a camera whose view has shifted.

import { api, url } from "../../js/api.js";
import { el, setText } from "../../js/dom.js";
import { button } from "../../js/parts.js";

/** Hidden until `.set(scene)` is given a scene with a shift. */
export function shiftAlert(name) {
  let scene;
  const words = el("p");
  const confirmView = button("Confirm the view", async () => {
    const { view_shift: shift, withheld } = scene;
    if (withheld && !confirm("Pictures will leave the camera again. Do its privacy masks still cover what they must?")) return;
    await api.post("/api/camera/view", { shift }, { name });
  }, "primary");
  const check = location.pathname !== "/layout" && el("a.button", { href: url("/layout", { name }) }, "Check the lines");
  const node = el(".notice.warn.shift", { role: "alert", hidden: true }, words, el(".row", check, confirmView));
  node.set = (news) => {
    scene = news;
    node.hidden = !scene?.view_shift;
    setText(words, `The view of ${name} has shifted, so its counts are degraded${scene?.withheld ? " and its pictures are withheld" : ""}. ` +
      "Turn the camera back, or check its lines and masks and confirm the view.");
  };
  return node;
}
