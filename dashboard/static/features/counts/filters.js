// The choices that the Counts and Events pages share.

import { url } from "../../js/api.js";
import { el, fill } from "../../js/dom.js";

/** A select with `.offer(options, value)`, where an option is `[value, text]` or an element. */
export function select(onchange) {
  const node = el("select", { onchange: () => onchange(node.value) });
  let offered;
  node.offer = (options, value) => {
    const elements = options.map((option) => (Array.isArray(option) ? el("option", { value: option[0] }, option[1]) : option));
    // Rebuilding it would close it under the hand of someone who is choosing.
    if (offered !== (offered = elements.map(({ outerHTML }) => outerHTML).join())) fill(node, elements);
    node.value = value ?? "";
  };
  return node;
}

export function shapeOptions(shapes) {
  const words = ({ name, kind, drawn, camera }) => `${camera}: ${name} (${drawn ? "" : "removed "}${kind})`;
  return shapes.toSorted((a, b) => a.camera.localeCompare(b.camera) || b.drawn - a.drawn).map((shape) => [shape.id, words(shape)]);
}

/** Keep the choices in the address, so that it can be reloaded and shared. */
export function remember(query) {
  history.replaceState(null, "", url(location.pathname, query));
}
