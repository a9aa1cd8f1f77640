// Nothing on this page is ever parsed as markup: a string can only become a text node.

export const byId = (id) => document.getElementById(id);

export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.flat().filter(Boolean));
  return element;
}

const drawnFrom = new WeakMap();

// What has not changed is left alone, so that nothing flickers or loses the keyboard's focus.
export function draw(element, data, build) {
  const key = JSON.stringify(data);
  if (drawnFrom.get(element) === key) return;
  drawnFrom.set(element, key);
  element.replaceChildren(...[build(data)].flat().filter(Boolean));
}

export const counted = (number, thing) =>
  `${number.toLocaleString("en")} ${thing}${number === 1 ? "" : "s"}`;

export const hint = (tag, before, command, after) =>
  make(tag, "quiet", before, command && make("code", "", command), after);
