// Drawing a camera's lines, zones and masks on its live picture.

import { api, url } from "../../js/api.js";
import { el, fill, setText } from "../../js/dom.js";
import { subscribe } from "../../js/live.js";
import { badge, button, card, empty, heading, notice } from "../../js/parts.js";
import { livePicture } from "../../js/picture.js";
import { Board } from "./board.js";
import { KINDS, toLayout, toShapes } from "./shapes.js";
import { shiftAlert } from "./shift.js";

export default async function layoutPage({ name }) {
  let saved = await api.get("/api/camera/layout", { name });
  let applied = saved.state === "applied";
  const picture = livePicture(name, { caption: () => "" });
  const board = new Board(picture, show);
  const [state, refusal, shift] = [badge(), notice(), shiftAlert(name)];
  const [advice, list] = [el("p.muted", { role: "status" }), el(".shape-list")];
  const finish = button("Finish", () => board.finish());
  const discard = button("Discard", () => adopt(saved));
  const save = button("Save", store, "primary");
  const tools = Object.entries(KINDS).map(([kind, { label, colour, purpose }]) =>
    el("button", { type: "button", value: kind, title: purpose, "aria-label": `Add a ${label.toLowerCase()}`, onclick: () => begin(kind) },
      el("span.key", { "--key": colour }, label)));
  const differsFrom = ({ layout }) => JSON.stringify(toLayout(board.shapes)) !== JSON.stringify(toLayout(toShapes(layout)));
  const isEdited = () => differsFrom(saved);
  let listed = null;
  state.role = "status";
  refusal.role = "alert";

  function begin(kind) {
    let number = 1;
    while (board.shapes.some((shape) => shape.name === `${KINDS[kind].label} ${number}`)) number += 1;
    board.begin(kind, `${KINDS[kind].label} ${number}`);
  }

  function adopt(drawing) {
    saved = drawing;
    applied = drawing.state === "applied";
    board.shapes = toShapes(drawing.layout);
    refusal.set("");
    board.select(null);
  }

  async function store() {
    board.finish();
    await api.put("/api/camera/layout", toLayout(board.shapes), { name, version: saved.version })
      .then(adopt, (error) => refusal.set(error.message, "bad"));
  }

  function show() {
    const edited = isEdited();
    state.set(...(edited ? ["Not saved", "warn"] : applied ? ["Applied", "good"] : ["Pending", "warn"]));
    discard.disabled = !edited;
    save.disabled = !edited && !board.canFinish;
    finish.hidden = !board.draft;
    setText(finish, board.canFinish ? "Finish" : "Cancel");
    tools.forEach((tool) => (tool.ariaPressed = String(tool.value === board.draft?.kind)));
    setText(advice, adviceFor(board));
    if (listed?.length !== board.shapes.length || board.shapes.some((shape, index) => shape !== listed[index])) {
      listed = [...board.shapes];
      fill(list, listed.length ? listed.map((shape) => shapeRow(board, shape)) : empty("Nothing is drawn yet", "Add a line to count what crosses it."));
    }
    listed.forEach((shape, index) => list.children[index].classList.toggle("selected", shape === board.selected));
  }

  subscribe("counting", async (cameras) => {
    const scene = cameras[name]?.scene;
    shift.set(scene);
    if (scene?.withheld) picture.say("Pictures are withheld");
    else if (!scene) picture.say("The camera is silent");
    // Confirming a view raises the version too, and that need not cost the edits in hand.
    if (scene?.layout_version > saved.version) {
      const newer = await api.get("/api/camera/layout", { name });
      if (JSON.stringify(newer.layout) === JSON.stringify(saved.layout)) saved = newer;
      // It may be this very drawing, which a slow edge stored after the request had given up.
      else if (!board.draft && !(isEdited() && differsFrom(newer))) adopt(newer);
    }
    applied = scene?.layout_version >= saved.version;
    show();
  });
  addEventListener("beforeunload", (event) => isEdited() && event.preventDefault());
  adopt(saved);

  return [
    heading(`Lines and zones of ${name}`, el("a.button", { href: url("/camera", { name }) }, "Back to the camera")),
    shift,
    el(".layout-page",
      el("section.card", el(".row.tools", { role: "group", "aria-label": "Add a shape" }, el("b", "Add"), tools), picture.node, el(".advice", advice, finish)),
      card({ title: "Shapes", beside: state }, list, refusal, el(".row", save, discard),
        el("p.muted.small", "Counts belong to a name: a line that is moved keeps them, and one that is renamed starts again."))),
  ];
}

function adviceFor({ draft, selected }) {
  if (draft?.kind === "lines") return `${KINDS.lines.purpose} Drag across the picture, or tap its two ends. Enter puts one in the middle.`;
  if (draft) return `${KINDS[draft.kind].purpose} Drag out a rectangle, or tap each corner and then the first again. Enter puts one in the middle.`;
  if (!selected) return "Add a shape, or choose one to change it.";
  const corners = selected.kind === "lines" ? "" : " A small handle adds a corner, and Delete removes one.";
  return `Drag it or its handles. The arrow keys move a handle, and go further with Shift.${corners}`;
}

function shapeRow(board, shape) {
  const { label, colour } = KINDS[shape.kind];
  const act = (text, change, kind = "") => el("button", { type: "button", class: `quiet ${kind}`, onclick: change }, text);
  const input = el("input", {
    value: shape.name,
    maxlength: 64,
    "aria-label": `Name of the ${label.toLowerCase()}`,
    onfocus: () => board.select(shape),
    oninput: () => ((shape.name = input.value), board.refresh()),
  });
  return el(".shape", el("span.key.small.muted", { "--key": colour }, label), input,
    el(".row",
      act("Move", () => board.focus(shape)),
      shape.kind === "lines" && act("Reverse", () => (shape.points.reverse(), board.select(shape))),
      act("Remove", () => board.remove(shape), "danger")));
}
