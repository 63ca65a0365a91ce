// Makes join codes, and lists who may connect.

import { api, keepFresh } from "../../js/api.js";
import { el, fill } from "../../js/dom.js";
import * as format from "../../js/format.js";
import { button, card, empty, field, form, heading, load, notice, table, toast } from "../../js/parts.js";

const REFRESH_MS = 2000;
const ROLES = {
  camera: "Camera",
  worker: "Worker: another machine that detects",
  listener: "Listener: a program that reads events and counts",
};

export default async function addCameraPage() {
  const { role } = await api.get("/api/session");
  if (role !== "admin") return [heading("Add camera"), empty("Only an admin can add cameras", "This account may look, but change nothing.")];
  return [heading("Add camera"), el(".columns", inviteCard(), membersCard())];
}

function inviteCard() {
  const made = el(".stack", { role: "status" });

  async function submit({ name, role }) {
    fill(made);
    const { command, valid_s, warnings } = await api.post("/api/invitations", { name: name.trim(), role });
    const copy = () => navigator.clipboard.writeText(command).then(() => toast("Copied."));
    fill(made,
      warnings.map((warning) => notice(warning, "warn")),
      el("p", `Run this in Tandem's folder on the new machine. It works once, within ${valid_s / 60} minutes.`),
      el("code.join-command", command),
      el(".row", button("Copy", copy)));
  }

  const roles = Object.entries(ROLES).map(([value, text]) => el("option", { value }, text));
  return card({ title: "New code", hint: "A code lets one machine in, and tells it which edge to trust." },
    form({ label: "Make a code", submit },
      field("Name", el("input", { name: "name", required: true, maxlength: 64, placeholder: "Front gate" })),
      field("Kind", el("select", { name: "role" }, roles))),
    made);
}

function membersCard() {
  const list = el("div");
  const columns = [
    { label: "Name", cell: (member) => member.name },
    { label: "Kind", cell: (member) => member.role },
    { label: "Joined", cell: (member) => format.dateTime(member.joined_s) },
    { label: "Access", right: true, cell: (member) => button("Remove", () => remove(member), "danger") },
  ];
  let shown;

  // Redrawn only on a change, so that the keyboard's focus stays where it is.
  async function refresh() {
    const members = await api.get("/api/members");
    if (JSON.stringify(members) !== shown) {
      shown = JSON.stringify(members);
      fill(list, members.length ? table(columns, members) : empty("Nothing has joined yet", "A machine appears here once it has used its code."));
    }
    return [...list.childNodes];
  }
  async function remove({ name, role }) {
    if (!confirm(`Remove ${name}? It is cut off at once, and needs a new code to return. What it reported stays.`)) return;
    await api.delete("/api/member", { name, role });
    await refresh();
  }

  load(list, refresh);
  keepFresh(() => refresh().catch(() => (shown = undefined)), REFRESH_MS);
  return card({ title: "Who may connect" }, list);
}
