import { SignedOut, follow, read, signIn, submit } from "./api.js";
import { byId, counted, draw, hint, make } from "./dom.js";
import { drawAutonomy, drawBubble, drawClouds, drawMark, ripple } from "./sky.js";
import { drawTimeline } from "./timeline.js";

const REFRESH_MS = 10_000; // pressure decays, and sessions die, without any event
const RETRY_MS = 1000;
const MOST_CANDIDATES = 6;
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
let shown = null; // the thread's id

function drawGate({ candidates, threshold }) {
  const open = candidates.filter(({ state }) => state === "surfaced" || state === "latent");
  const settled = candidates.length - open.length;
  const button = (word, type, id) => {
    const made = make("button", "", word);
    made.onclick = () => submit(type, { id }, shown).catch(fail);
    return made;
  };
  draw(byId("gate"), [open.slice(0, MOST_CANDIDATES), settled], ([listed]) => {
    const items = listed.map(({ id, label, pressure, pinned }) => {
      const words = make("p", "thought", label);
      words.style.opacity = 0.45 + 0.55 * Math.min(1, pressure / threshold);
      words.title = `${label} (pressure ${pressure})`;
      const pin = pinned ? button("Unpin", "gate.unpin", id) : button("Pin", "gate.pin", id);
      return make("li", "candidate", words, pin, button("Suppress", "gate.suppress", id));
    });
    const past = settled ? ` ${counted(settled, "earlier candidate")} settled.` : "";
    return items.length ? items : hint("li", `Nothing asks for your attention.${past}`);
  });
}

function drawSignals(signals) {
  draw(byId("signals"), signals.map(({ summary }) => summary).toReversed(), (lines) =>
    lines.length
      ? lines.map((line) => Object.assign(make("li", "thought", line), { title: line }))
      : hint("li", "Failures, repeats and long tasks show here, and as ripples."),
  );
}

function drawThreads(threads) {
  const choice = byId("threads");
  choice.hidden = threads.length < 2 && !sessionStorage.thread;
  draw(choice, threads.map(({ id, name, title }) => [id, `${name} · ${title}`]), (listed) => [
    new Option("The current thread", ""),
    ...listed.map(([id, words]) => new Option(words.slice(0, 60), id)),
  ]);
  choice.value = sessionStorage.thread ?? "";
}

function fail(error) {
  const signedOut = error instanceof SignedOut;
  if (error.code === "not_found" && sessionStorage.thread) {
    sessionStorage.thread = ""; // it was deleted
    return refresh();
  }
  byId("signed-out").hidden = !signedOut;
  if (signedOut) document.querySelector("main").hidden = byId("threads").hidden = true;
  byId("link").textContent = signedOut ? "" : error.code ? error.message : "Reconnecting…";
  drawMark("error");
}

// One load at a time, and one more if anything happened meanwhile.
function coalesced(load, gap) {
  let busy = false;
  let stale = false;
  return async () => {
    stale = true;
    if (busy) return;
    busy = true;
    while (stale) {
      stale = false;
      await load().catch(fail);
      await pause(gap);
    }
    busy = false;
  };
}

const refreshRest = coalesced(async () => {
  const thread = shown;
  await Promise.all([
    drawTimeline(thread),
    read("thread/list", { limit: 30 }).then(({ threads }) => drawThreads(threads)),
    read("autonomy/status", { thread }).then(drawAutonomy, () => drawAutonomy(null)),
  ]);
}, 500);

const refresh = coalesced(async () => {
  const status = await read("status", { thread: sessionStorage.thread });
  const thread = (shown = status.thread);
  document.querySelector("main").hidden = false;
  document.title = status.stack.length ? `${status.stack.at(-1).title} · Focusa` : "Focusa";
  byId("project").textContent = status.project.split("/").at(-1);
  byId("link").textContent = status.sessions.some(({ live }) => live) ? "Session live" : "";
  drawMark(status.icon);
  drawBubble(status);
  const [{ frames }, state, gate, { signals }] = await Promise.all([
    read("frame/list", { thread }),
    read("state/show", { thread }),
    read("gate/scores", { thread }),
    read("intuition/signals", { thread, limit: 3 }),
  ]);
  drawClouds(frames, state);
  drawGate(gate);
  drawSignals(signals);
  refreshRest();
}, 30);

function heard(event) {
  if (event.kind === "SignalObserved" && event.thread === shown) ripple();
  refresh();
}

// A browser allows a server six connections, so a tab that is out of sight gives its stream up.
async function keepFollowing() {
  let stream;
  document.onvisibilitychange = () => document.hidden && stream.abort();
  while (byId("signed-out").hidden) {
    stream = new AbortController();
    if (!document.hidden) {
      await follow(heard, stream.signal).catch((error) => stream.signal.aborted || fail(error));
    }
    await pause(document.hidden ? RETRY_MS / 4 : RETRY_MS);
  }
}

window.onhashchange = () => location.reload();
byId("threads").onchange = ({ target }) => {
  sessionStorage.thread = target.value;
  refresh();
};
drawMark("idle");
await signIn();
if (sessionStorage.token) {
  refresh();
  keepFollowing();
  setInterval(() => byId("signed-out").hidden && refresh(), REFRESH_MS);
} else {
  fail(new SignedOut());
}
