// Alpha and beta with what they cost, and the camera's other controls.

import { api, keepFresh } from "../../js/api.js";
import { el, setText } from "../../js/dom.js";
import * as format from "../../js/format.js";
import { badge, card, choices, field, form, toast } from "../../js/parts.js";

const STATES = { applied: ["Applied", "good"], pending: ["Pending", "warn"], refused: ["Refused", "bad"] };
const COSTS = {
  "Keyframes a minute": (status) => format.brief(status.keyframes_per_s * 60),
  Uplink: (status) => format.byteRate(status.uplink_bytes_per_s),
  "A day at this rate": (status) => format.bytes(status.uplink_bytes_per_s * 86400),
  "Estimated accuracy": (status) => format.percent(status.accuracy),
};
const SLIDER_STEPS = 54;
const ESTIMATE_MS = 3000;
const SETTLE_MS = 200; // a run of arrow keys becomes one change

export default async function addControls({ name, addPanel, onCamera }) {
  const { presets, classes, fields } = await api.get("/api/controls");
  const states = [badge(), badge()];
  const costs = costTable();
  let camera;
  let changing = 0;
  let lastChange = Promise.resolve();

  /** Changes go one at a time, so that the last one made is the one that stays. */
  async function change(changes) {
    changing += 1;
    costs.remember(camera.status);
    states.forEach((state) => state.set(...STATES.pending));
    lastChange = lastChange.catch(() => {}).then(() => api.patch("/api/camera/controls", changes, { name }));
    try {
      camera = await lastChange;
    } finally {
      changing -= 1;
      show(camera);
    }
  }
  const changeAtOnce = (changes) => change(changes).catch((error) => toast(error.message));

  const sliders = ["alpha", "beta"].map((control) => slider(control, fields[control], changeAtOnce));
  const labels = Object.fromEntries(Object.keys(presets).map((preset) => [preset, format.capital(preset)]));
  const presetChoice = choices("Presets", labels, (preset) => changeAtOnce(presets[preset]));
  const others = otherControls(fields, classes, change);

  function show(news) {
    camera = news;
    costs.set(camera.status);
    if (changing) return;
    const { controls } = camera;
    states.forEach((state) => state.set(...STATES[camera.controls_state]));
    presetChoice.set(Object.keys(presets).find((preset) => presets[preset].alpha === controls.alpha && presets[preset].beta === controls.beta));
    [...sliders, others].forEach((part) => part.set(controls));
  }

  states[0].role = "status";
  addPanel(card({ title: "Accuracy against cost", beside: states[0] }, presetChoice, estimateTable(name, labels), sliders, costs), { order: 10, narrow: true });
  addPanel(card({ title: "Policy, classes and caps", beside: states[1] }, others), { order: 20, narrow: true });
  onCamera(show);
}

/** A logarithmic slider, since a price matters by its ratio. */
function slider(control, { minimum, maximum, description }, change) {
  const range = Math.log(maximum / minimum);
  const input = el("input", { type: "range", name: control, min: 0, max: SLIDER_STEPS });
  const readout = el("output");
  const node = field(format.capital(control), input, description);
  node.classList.add("slider");
  node.append(readout);
  const chosen = () => Number((minimum * Math.exp((range * input.value) / SLIDER_STEPS)).toPrecision(2));
  const showValue = (value) => setText(readout, (input.ariaValueText = value.toLocaleString()));
  let moving = false;
  let timer;

  input.addEventListener("input", () => {
    moving = true;
    clearTimeout(timer);
    showValue(chosen());
    timer = setTimeout(() => {
      moving = false;
      change({ [control]: chosen() });
    }, SETTLE_MS);
  });
  node.set = (controls) => {
    if (moving) return;
    input.value = (Math.log(controls[control] / minimum) / range) * SLIDER_STEPS;
    showValue(controls[control]);
  };
  return node;
}

/** What each preset would cost in this camera's scene. */
function estimateTable(name, labels) {
  const rows = Object.entries(labels).map(([preset, label]) => ({ preset, label, rate: el("td.right", "–"), day: el("td.right", "–") }));
  async function refresh() {
    const costs = await api.get("/api/camera/costs", { name }).catch(() => ({}));
    for (const { preset, rate, day } of rows) {
      const cost = costs[preset];
      setText(rate, format.brief(cost && cost.keyframes_per_s * 60));
      setText(day, format.bytes(cost && cost.uplink_bytes_per_s * 86400));
    }
  }
  refresh();
  keepFresh(refresh, ESTIMATE_MS);
  return el("table.costs.live",
    el("thead", el("tr", el("th", "Estimated"), el("th.right", "Keyframes/min"), el("th.right", "A day"))),
    el("tbody", rows.map(({ label, rate, day }) => el("tr", el("td", label), rate, day))));
}

/** What the camera spends now, beside what it spent before the last change. */
function costTable() {
  const rows = Object.entries(COSTS).map(([label, read]) => ({ label, read, before: el("td.right.muted"), now: el("td.right") }));
  const beforeTitle = el("th.right");
  const node = el("table.costs.live",
    el("thead", el("tr", el("th", "Measured"), beforeTitle, el("th.right", "Now"))),
    el("tbody", rows.map(({ label, before, now }) => el("tr", el("td", label), before, now))));
  const write = (column, status) => rows.forEach((row) => setText(row[column], status ? row.read(status) : "–"));
  node.set = (status) => write("now", status);
  node.remember = (status) => {
    setText(beforeTitle, "Before");
    write("before", status);
  };
  return node;
}

/** Only edited fields are sent, so the rest keep following the camera's own file. */
function otherControls(fields, classes, change) {
  const text = { required: true, autocapitalize: "none", autocomplete: "off", spellcheck: "false" };
  const cap = { type: "number", step: "any", min: 0, placeholder: "No cap" };
  const readCap = (value) => (value === "" ? null : Number(value));
  const controls = {
    policy: { label: "Policy", attributes: text, read: (value) => value, hint: fields.policy.description },
    classes: {
      label: "Classes",
      attributes: text,
      read: (value) => value.split(",").filter((part) => part.trim()),
      hint: el("details", el("summary", "Names with commas between them"), classes.join(", ")),
    },
    max_keyframes_per_s: { label: "Most keyframes a second", attributes: cap, read: readCap },
    max_uplink_kbit_per_s: { label: "Most uplink, in kbit/s", attributes: cap, read: readCap },
  };
  const edited = new Set();

  async function submit(values) {
    await change(Object.fromEntries([...edited].map((name) => [name, controls[name].read(values[name])])));
    edited.clear();
  }
  const node = form({ label: "Apply", submit }, el(".columns.others", Object.entries(controls).map(([name, { label, attributes, hint }]) =>
    field(label, el("input", { name, ...attributes, oninput: () => edited.add(name) }), hint))));
  node.set = (values) => {
    for (const name of Object.keys(controls).filter((name) => !edited.has(name))) {
      const value = [values[name] ?? []].flat().join(", ");
      if (node.elements[name].value !== value) node.elements[name].value = value;
    }
  };
  return node;
}
