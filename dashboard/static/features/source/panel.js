// The camera's source and rate. An address is only ever typed here, never shown.

import { api } from "../../js/api.js";
import { el, setText } from "../../js/dom.js";
import { badge, button, card, field, form, notice } from "../../js/parts.js";

const STATES = { applied: ["Applied", "good"], pending: ["Trying", "warn"], refused: ["Refused", "bad"] };

export default function addSource({ name, addPanel, onCamera }) {
  const [state, refusal, inUse] = [badge(), notice(), el("code.address")];
  const address = el("input", { name: "address", type: "password", autocomplete: "new-password", placeholder: "Unchanged" });
  const rate = el("input", { name: "fps", type: "number", step: "any", min: 0.25, max: 240, placeholder: "All" });
  const reveal = el("input", { type: "checkbox", onchange: () => (address.type = reveal.checked ? "text" : "password") });
  const reset = button("Use the camera's own settings", async () => show(await api.delete("/api/camera/source", { name })));
  let rateEdited = false;
  rate.addEventListener("input", () => (rateEdited = true));

  async function submit(values) {
    const changes = { address: values.address.trim() || null };
    if (rateEdited) changes.fps = values.fps === "" ? null : Number(values.fps);
    const source = await api.patch("/api/camera/source", changes, { name });
    [address.value, rateEdited] = ["", false];
    show(source);
  }

  function show(source) {
    state.set(...(STATES[source?.state] ?? []));
    setText(inUse, source?.name ?? "–");
    refusal.set(source?.refusal ? `The source was not changed: ${source.refusal}.` : "", "bad");
    reset.hidden = !source?.edited;
    if (!rateEdited) rate.value = source?.fps ?? "";
  }

  state.role = "status";
  addPanel(card({ title: "Source and rate", beside: state },
    el("p.small", el("span.muted", "In use: "), inUse),
    refusal,
    form({ label: "Change", submit },
      field("New source", address, "rtsp://user:password@host/path, http://…, usb:0 or picamera. It is kept only if it gives a picture."),
      el("label.row.small", reveal, "Show what I type"),
      field("Most frames a second", rate)),
    el(".row", reset)), { order: 30, narrow: true });
  onCamera((camera) => show(camera.status?.source));
}
