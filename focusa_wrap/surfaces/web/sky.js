// The focus bubble, its halo and ripples, and the clouds around it.

import { byId, counted, draw, hint, make } from "./dom.js";

const MOST_CLOUDS = 6;
const RIPPLE_MS = 1000;
const DOUBT = { low: 18, medium: 8, high: 2 };
const NAVY = "#6f8bbd";
const MARKS = {
  idle: `<circle r="10" fill="none" stroke="${NAVY}" stroke-width="2.5"/>`,
  focused: `<circle r="11" fill="${NAVY}"/>`,
  candidates: `<circle r="15" fill="${NAVY}" opacity=".35"/><circle r="8" fill="${NAVY}"/>`,
  error: '<circle r="9" fill="none" stroke="#e8e8e4" stroke-width="8"/>' +
    '<circle r="9" fill="none" stroke="#262a33" stroke-width="6"/>',
};

export function drawMark(state) {
  if (document.body.dataset.state === state) return;
  document.body.dataset.state = state;
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="-16 -16 32 32">${MARKS[state]}</svg>`;
  const address = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  byId("mark").src = document.querySelector("link[rel=icon]").href = address;
}

export function drawBubble({ stack, focus, turns, compactions }) {
  const frame = stack.at(-1);
  draw(byId("bubble"), [frame?.title, frame?.goal, focus, turns, compactions], () => {
    if (!frame) {
      const how = hint("p", "", "focusa wrap claude", " begins");
      return [make("h1", "", "Nothing in focus"), how];
    }
    const title = make("h1", frame.title.length > 40 ? "long" : "", frame.title);
    title.title = frame.title;
    const survived = compactions ? ` · ${counted(compactions, "compaction")}` : "";
    return [
      make("p", "label", frame.automatic ? "Opened with" : "In focus"),
      title,
      (focus?.now || frame.goal) && make("p", "now", focus?.now || frame.goal),
      make("p", "quiet", counted(turns, "turn") + survived),
    ];
  });
}

// Frames that wait come first, then pins, then whatever else the state holds on to.
export function drawClouds(frames, { slots }) {
  const entries = (slot, kind) => slots[slot].toReversed().map((e) => ({ ...e, kind }));
  const held = [
    ...entries("constraints", "Rule"),
    ...entries("decisions", "Decision"),
    ...entries("next_steps", "Next").toReversed(),
    ...entries("open_questions", "Question"),
    ...entries("notes", "Note"),
    ...entries("failures", "Failing"),
    ...entries("recent_results", "Result"),
  ];
  const paused = frames.filter((f) => f.status === "paused").map((f) => ["Paused", f.title]);
  const nearest = paused.reverse().splice(0, MOST_CLOUDS / 2);
  const pins = held.filter((e) => e.pinned).map((e) => [`Pinned ${e.kind.toLowerCase()}`, e.text]);
  const others = held.filter((e) => !e.pinned).map((e) => [e.kind, e.text]);
  const clouds = [...nearest, ...pins, ...paused, ...others];
  const more = clouds.length - MOST_CLOUDS;
  byId("more").textContent = more > 0 ? `and ${more} more in the background` : "";
  draw(byId("clouds"), clouds.slice(0, MOST_CLOUDS), (shown) =>
    shown.map(([kind, text]) => {
      const cloud = make("li", "", make("p", "label", kind), make("p", "thought", text));
      cloud.title = text;
      return cloud;
    }),
  );
}

// The halo's radius is the level, its strength the index, and its blur the doubt.
export function drawAutonomy(found) {
  const style = byId("halo").style;
  style.setProperty("--level", found?.level ?? 0);
  style.setProperty("--index", (found?.index ?? 0) / 100);
  style.setProperty("--doubt", `${DOUBT[found?.confidence ?? "low"]}px`);
  draw(byId("autonomy"), found, () => {
    if (!found) return hint("p", "An agent's closed tasks are its evidence.");
    const { agent, level, index, confidence, samples } = found;
    const evidence =
      index === null
        ? `${counted(samples, "task")} with a known outcome, too few for an index.`
        : `Index ${Math.round(index)} from ${counted(samples, "task")}, ${confidence} confidence.`;
    const legend = "The halo widens with the level, and sharpens with evidence.";
    return [make("p", "", `${agent} is at level ${level}`), hint("p", `${evidence} ${legend}`)];
  });
}

let rippled = -RIPPLE_MS;

export function ripple() {
  if (performance.now() - rippled < RIPPLE_MS) return;
  rippled = performance.now();
  const ring = make("div", "ripple");
  byId("ripples").append(ring);
  setTimeout(() => ring.remove(), 4 * RIPPLE_MS);
}
