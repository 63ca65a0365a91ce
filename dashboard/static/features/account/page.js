// The signed-in account's API tokens and password.

import { api } from "../../js/api.js";
import { el, fill } from "../../js/dom.js";
import * as format from "../../js/format.js";
import { button, card, empty, field, form, heading, load, paged, table } from "../../js/parts.js";

export default async function accountPage() {
  const { account } = await api.get("/api/session");
  return [heading("Account", el("span.muted", `Signed in as ${account}`)), el(".columns", tokensCard(), passwordCard(account))];
}

function tokensCard() {
  const [list, made] = [el("div"), el("div", { role: "status" })];
  const refresh = () => load(list, () => paged("/api/tokens", {}, (tokens) =>
    tokens.length ? table(columns, tokens) : empty("No tokens yet", "Make one for each program that reads the API or the metrics.")));
  const columns = [
    { label: "Token", cell: (token) => token.label },
    { label: "Made", cell: (token) => format.dateTime(token.created_s) },
    { label: "Access", right: true, cell: (token) => button("Revoke", () => revoke(token), "danger") },
  ];

  async function revoke(token) {
    if (!confirm(`Revoke ${token.label}? Whatever uses it will stop working.`)) return;
    await api.delete(`/api/tokens/${token.id}`);
    fill(made);
    await refresh();
  }
  async function submit(values, node) {
    const { secret } = await api.post("/api/tokens", values);
    fill(made, el("p.notice.good", "Copy it now. It is not shown again: ", el("code", secret)));
    node.reset();
    await refresh();
  }

  refresh();
  const hint = ["A token lets a program use ", el("a", { href: "/api/openapi.json" }, "the API"), " and read ", el("a", { href: "/metrics" }, "the metrics"), "."];
  return card({ title: "API tokens", hint }, list,
    form({ label: "Make a token", submit }, field("What it is for", el("input", { name: "label", required: true, maxlength: 64 }))), made);
}

function passwordCard(account) {
  async function submit(values) {
    await api.put("/api/password", values);
    location.assign("/sign-in");
  }
  const password = { type: "password", required: true };
  return card({ title: "Password", hint: "Changing it signs this account out of every browser." },
    form({ label: "Change the password", submit },
      el("input", { hidden: true, autocomplete: "username", value: account }),
      field("Current password", el("input", { name: "current", autocomplete: "current-password", ...password })),
      field("New password", el("input", { name: "new", autocomplete: "new-password", minlength: 10, ...password }), "At least 10 characters.")));
}
