// The dialog that forms, changes or dissolves a group.

import { api } from "../../js/api.js";
import { el, fill } from "../../js/dom.js";
import { button, field, form, notice } from "../../js/parts.js";
import { COORDINATIONS, MODES } from "./words.js";

const COORDINATION_HINTS = {
  mffnet: "The edge picks the view that shows most, and the others skip ahead.",
  "mffnet-dqn": "As MFFNet, with a learned controller in place of its rule.",
  dmvf: "The cameras agree among themselves, and go on doing so while the edge service is stopped.",
  none: "Each camera keeps its own pace. They still share one summary.",
};
const FAST_FORWARD = "Skipped frames are not tracked. The live picture becomes a slide show, and counts miss objects.";

/** `group` is null for a new one. */
export function editGroup(group, { cameras }) {
  const name = el("input", { name: "name", required: true, maxlength: 64, value: group?.name, autocomplete: "off" });
  const free = cameras.filter((camera) => [null, group?.name].includes(camera.group));
  const members = free.map((camera) => checkbox(camera.name, group?.cameras.includes(camera.name)));
  const [coordination, mode] = [select("coordination", COORDINATIONS, group), select("mode", MODES, group)];
  const [explanation, warning] = [el("span"), notice()];
  const dmvf = dmvfFields(group);
  const chosen = () => free.filter((_, index) => members[index].control.checked).map((camera) => camera.name);

  function update() {
    fill(explanation, COORDINATION_HINTS[coordination.value]);
    warning.set(mode.value === "fast-forward" ? FAST_FORWARD : "", "warn");
    dmvf.node.hidden = dmvf.node.disabled = coordination.value !== "dmvf";
    dmvf.offer(chosen());
  }
  async function submit(values) {
    if (!chosen().length) throw new Error("Choose at least one camera.");
    const body = { ...values, name: values.name.trim(), cameras: chosen(), ...(dmvf.node.hidden ? {} : dmvf.read()) };
    await (group ? api.put("/api/group", body, { name: group.name }) : api.post("/api/groups", body));
    dialog.close();
  }
  async function dissolve() {
    try {
      await api.delete("/api/group", { name: group.name });
    } finally {
      dialog.close(); // which would hide the toast of a failure
    }
  }

  const fields = form({ label: "Save", submit },
    field("Name", name),
    el("fieldset", el("legend", "Cameras that overlap"), el(".ticks", members)),
    field("Coordination", coordination, explanation), dmvf.node,
    field("Mode", mode), warning);
  fields.lastChild.append(button("Cancel", () => dialog.close()), group ? button("Dissolve", dissolve, "danger") : "");
  fields.addEventListener("change", update);
  const title = group ? "Edit the group" : "New group";
  const dialog = el("dialog.card.editor", { "aria-label": title, onclose: () => dialog.remove() }, el("h2", title), fields);
  update();
  document.body.append(dialog);
  dialog.showModal();
}

function dmvfFields(group) {
  const [slow, fast] = [group?.slow_share, group?.fast_share].map((share) =>
    el("input", { type: "number", min: 0, max: 100, step: "any", placeholder: "Default", value: share === undefined ? null : Math.round(share * 100) }));
  const pairs = el(".ticks");
  const keyOf = (pair) => JSON.stringify(pair.toSorted());
  // Whether each pair are neighbours. Those that nobody has unticked are.
  const linked = new Map(group?.links.length ? pairsOf(group.cameras).map((pair) => [keyOf(pair), false]) : []);
  group?.links.forEach((pair) => linked.set(keyOf(pair), true));
  let offered;

  function offer(cameras) {
    if (JSON.stringify(cameras) === JSON.stringify(offered)) return;
    offered = cameras;
    fill(pairs, pairsOf(cameras).map((pair) =>
      checkbox(pair.join(" – "), linked.get(keyOf(pair)) ?? true, ({ target }) => linked.set(keyOf(pair), target.checked))));
    pairs.parentNode.hidden = cameras.length < 3;
  }
  function read() {
    const all = pairsOf(offered);
    const links = all.filter((pair) => linked.get(keyOf(pair)) ?? true);
    if (all.length > 1 && !links.length) throw new Error("Every camera needs a neighbour.");
    // A share that was not edited keeps its exact value: 67% of three cameras is not two thirds.
    const share = (input, exact) => (input.value === input.defaultValue ? exact : input.value ? input.value / 100 : undefined);
    return { links: links.length < all.length ? links : [], slow_share: share(slow, group?.slow_share), fast_share: share(fast, group?.fast_share) };
  }
  const node = el("fieldset.stack",
    el(".fields", field("Cameras that go slow, %", slow), field("Cameras that go fast, %", fast)),
    el("fieldset", el("legend", "Neighbours"), pairs));
  return { node, offer, read };
}

function pairsOf(cameras) {
  return cameras.flatMap((first, index) => cameras.slice(index + 1).map((second) => [first, second]));
}

function checkbox(label, checked, onchange) {
  return el("label", el("input", { type: "checkbox", checked, onchange }), label);
}

function select(name, options, group) {
  return el("select", { name }, Object.entries(options).map(([value, text]) => el("option", { value, selected: value === group?.[name] }, text)));
}
