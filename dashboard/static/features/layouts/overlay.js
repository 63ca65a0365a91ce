// A camera's shapes over its live picture, kept up with its scenes.

import { api } from "../../js/api.js";
import { overlay, toShapes } from "./shapes.js";

/** Returns a function to call with each of the camera's scenes. */
export function liveOverlay(name, picture, options) {
  const shapes = overlay(picture, options);
  let version = 0;
  return async (scene) => {
    if (scene?.withheld) picture.say("Pictures are withheld");
    if (!scene || scene.layout_version === version) return;
    shapes.set(toShapes((await api.get("/api/camera/layout", { name })).layout));
    version = scene.layout_version;
  };
}
