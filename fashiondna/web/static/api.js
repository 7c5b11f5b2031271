// Calling the API.

/** Parameters as a query. A list repeats its name, and empty values are left out. */
export function query(parameters = {}) {
  const entries = parameters instanceof URLSearchParams ? [...parameters] : Object.entries(parameters);
  const pairs = entries.flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  const text = new URLSearchParams(pairs.filter(([, value]) => value != null && value !== "")).toString();
  return text && `?${text}`;
}

/** The address of `/api/<path>`. Put ids into the path with encodeURIComponent. */
export const url = (path, parameters) => `api/${path}${query(parameters)}`;

/** The JSON answer. `json` or `form` (a FormData) makes it a POST. Throws an Error with `status` and the cause. */
export async function api(path, { params, json, form, method } = {}) {
  const body = json === undefined ? form : JSON.stringify(json);
  const headers = json === undefined ? {} : { "Content-Type": "application/json" };
  const response = await fetch(url(path, params), { method: method ?? (body ? "POST" : "GET"), body, headers }).catch(
    () => Promise.reject(new Error("FashionDNA does not answer. Is it running?")),
  );
  if (response.status === 401) {
    await (await import("./signin.js")).signIn();
    return api(path, { params, json, form, method });
  }
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  throw Object.assign(new Error(answer?.detail ?? `The server answered ${response.status}.`), { status: response.status });
}
