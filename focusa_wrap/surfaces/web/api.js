// The token is a header and never a cookie, so no other page or port can ride on it.

export class SignedOut extends Error {}

async function call(path, options = {}, token = sessionStorage.token) {
  const headers = { Authorization: `Bearer ${token}` };
  const response = await fetch(`v1/${path}`, { ...options, headers });
  if (response.ok) return response;
  const { error } = await response.json();
  if (response.status === 401) throw new SignedOut(error.message);
  throw Object.assign(new Error(error.message), { code: error.code });
}

// The address holds a ticket that is good once. It is taken out of the history at once.
export async function signIn() {
  const given = new URLSearchParams(location.hash.slice(1));
  if (!given.has("ticket")) return;
  history.replaceState(null, "", location.pathname);
  try {
    const response = await call("token/redeem", { method: "POST" }, given.get("ticket"));
    sessionStorage.token = (await response.json()).token;
    sessionStorage.thread = given.get("thread") ?? "";
  } catch {
    // A used ticket leaves this tab as it was, signed in or not.
  }
}

export async function read(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value);
  return (await call(`${path}?${new URLSearchParams(given)}`)).json();
}

export const submit = (command_type, payload, thread) =>
  call("commands/submit", { method: "POST", body: JSON.stringify({ command_type, payload, thread }) });

// EventSource cannot send a header.
export async function follow(heard, signal) {
  const response = await call("events/stream", { signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    for (const line of lines) if (line.startsWith("data: ")) heard(JSON.parse(line.slice(6)));
  }
}
