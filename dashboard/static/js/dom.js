// Builds elements. Strings only ever become text nodes, so users' text stays text.

/**
 * `el("a.button.primary", {href, onclick}, "Save")`. The attributes are optional. Keys that start
 * with "on" add listeners and keys that start with "--" set CSS variables. Attributes and children
 * that are null, undefined or false are left out.
 */
export function el(selector, ...rest) {
  return build((tag) => document.createElement(tag), selector, rest);
}

/** The same, for SVG. */
export function svg(selector, ...rest) {
  return build((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), selector, rest);
}

/** Replace the children of `parent`. */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(Infinity).filter(isPresent));
  return parent;
}

/** Change the text only if it differs, which spares selections and screen readers. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** The present value of one of the colours of css/base.css, for a canvas. */
export function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/** Give a canvas one pixel for each of the screen's, and return its context and CSS size. */
export function fitCanvas(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const [across, down] = [width, height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  return { context, width, height };
}

function isPresent(value) {
  return value !== null && value !== undefined && value !== false;
}

function build(create, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const node = create(tag || "div");
  if (classes.length) node.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (!isPresent(value)) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) node.style.setProperty(name, value);
    else node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, rest);
}
