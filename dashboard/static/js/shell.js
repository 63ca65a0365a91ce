// Starts the page that the server named in <main>.

import { api } from "./api.js";
import { load, toast } from "./parts.js";

document.getElementById("sign-out").addEventListener("click", () =>
  api.delete("/api/session").then(() => location.assign("/sign-in"), (error) => toast(error.message)));

const main = document.querySelector("main");
const { script, additions, parameters } = JSON.parse(main.dataset.page);

load(main, async () => {
  const [page, ...added] = await Promise.all([script, ...additions].map(async (path) => (await import(path)).default));
  // A fault in one feature's addition must not take the page with it.
  const extend = (parts) => added.forEach((add) => Promise.resolve(parts).then(add).catch(reportError));
  return page({ ...Object.fromEntries(new URLSearchParams(location.search)), ...parameters }, extend);
});
