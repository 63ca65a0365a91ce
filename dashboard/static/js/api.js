// Calls the JSON API. A refusal becomes an Error whose message is fit to show, with its `status`.

const TIMEOUT_MS = 15000;

/** `path` with a query. Empty values are left out, and a list repeats its key. */
export function url(path, query = {}) {
  const pairs = Object.entries(query)
    .flatMap(([key, value]) => [value].flat().map((item) => [key, item]))
    .filter(([, value]) => value !== null && value !== undefined && value !== "");
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}

export const api = {
  get: (path, query) => call("GET", url(path, query)),
  post: (path, body, query) => call("POST", url(path, query), body),
  put: (path, body, query) => call("PUT", url(path, query), body),
  patch: (path, body, query) => call("PATCH", url(path, query), body),
  delete: (path, query) => call("DELETE", url(path, query)),
};

/** Every item of a paged route. */
export async function allOf(path, query) {
  const items = [];
  let cursor;
  do {
    const page = await api.get(path, { ...query, cursor, limit: 500 });
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor !== null);
  return items;
}

/** Call `work` now and then, while the page can be seen. */
export function keepFresh(work, periodMs) {
  setTimeout(async () => {
    if (!document.hidden) await work();
    keepFresh(work, periodMs);
  }, periodMs);
}

async function call(method, address, body) {
  const response = await fetch(address, {
    method,
    headers: { "Content-Type": "application/json", "X-Requested-With": "tandem" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => {
    throw new Error("The dashboard does not answer.");
  });
  if (response.status === 401) location.assign(url("/sign-in", { next: location.pathname + location.search }));
  if (response.status === 204) return null;
  if (response.ok) return response.json();
  const refusal = await response.json().catch(() => ({ error: `The dashboard answered ${response.status}.` }));
  throw Object.assign(new Error(refusal.error), { status: response.status });
}
