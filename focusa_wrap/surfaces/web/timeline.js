// The thread, newest first: stretches of turns, and between them what each compaction carried.

import { read } from "./api.js";
import { byId, counted, draw, hint, make } from "./dom.js";

const SHOWN_REQUESTS = 3;
const CARRIED = {
  goal: "goal",
  constraints: "rule",
  remembered: "remembered rule",
  decisions: "decision",
  next_steps: "next step",
  failures: "open failure",
};
const cards = new Map();
const opened = new Set();
let limit = 6;

function folded(key, summary, ...content) {
  const details = make("details", "", make("summary", "", summary), ...content);
  details.open = opened.has(key);
  details.ontoggle = () => (details.open ? opened.add(key) : opened.delete(key));
  return details;
}

function stretch({ turns, requests, compaction }, thread) {
  if (!turns) return null;
  const lines = requests.toReversed().map(({ id, text, status }) => {
    const mark = status !== "answered" && make("em", "", status === "open" ? "in progress" : status);
    return make("li", "", make("span", "id", id), make("span", "said", text), mark);
  });
  const more = lines.splice(SHOWN_REQUESTS);
  const unlisted = turns - requests.length;
  const rest = unlisted > 0 && hint("p", `${unlisted} more are in `, "focusa lineage");
  const earlier = counted(turns - SHOWN_REQUESTS, "earlier turn");
  const key = `${thread} turns ${compaction}`;
  return make(
    "li",
    "stretch",
    make("ul", "turns", lines),
    more.length > 0 && folded(key, earlier, make("ul", "turns", more), rest),
  );
}

function fill(card, key, { number, trigger, sent, carried, text, left_out }) {
  const chips = Object.entries(CARRIED)
    .filter(([name]) => carried[name].length)
    .map(([name, thing]) => (name === "goal" ? "the goal" : counted(carried[name].length, thing)));
  if (carried.turns.length) chips.push(`${counted(carried.turns.length, "turn")} in your words`);
  if (carried.files.length) chips.push(counted(carried.files.length, "file"));
  const quotes = [...carried.goal, ...carried.constraints, ...carried.decisions].slice(0, 3);
  const did = sent ? "Focusa carried across" : "Focusa would have carried";
  const lost = left_out.length > 0 && hint("p", `Left out for space: ${left_out.join("; ")}.`);
  const block = sent ? "The block that the model got" : "The block that the model would have got";
  card.replaceChildren(
    make("h3", "", `Compaction ${number}`, make("span", "quiet", ` ${trigger} · ${did}`)),
    make("ul", "chips", chips.map((chip) => make("li", "", chip))),
    make("ul", "quotes", quotes.map((quote) => make("li", "", quote))),
    folded(key, block, lost, make("pre", "", text)),
  );
}

// A card is read again only while its block may yet be sent.
function card(thread, number, isNewest) {
  const key = `${thread} compaction ${number}`;
  if (!cards.has(key)) {
    cards.set(key, { element: make("li", "compaction", make("h3", "", `Compaction ${number}`)) });
  }
  const known = cards.get(key);
  if (known.sent === undefined || (isNewest && !known.sent)) {
    read("compact/show", { thread, number }).then((found) => {
      if (known.sent !== found.sent) fill(known.element, key, found);
      known.sent = found.sent;
    }, () => {});
  }
  return known.element;
}

export async function drawTimeline(thread) {
  const { stretches, next_cursor, total } = await read("lineage/timeline", { thread, limit });
  const items = stretches.toReversed().flatMap((each) => [
    each.compaction && card(thread, each.compaction, each.compaction === total - 1),
    stretch(each, thread),
  ]);
  const empty = hint("li", "What you say in ", "focusa wrap claude", " comes here.");
  draw(byId("timeline"), [thread, stretches], () => (items.some(Boolean) ? items : empty));
  byId("earlier").hidden = !next_cursor;
  byId("earlier").onclick = () => {
    limit += 10;
    drawTimeline(thread);
  };
}
