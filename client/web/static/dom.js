// Building elements. Strings always become text nodes, so nobody's text is ever read as markup.

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const h = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const link = (view, query) => `#/${view}?${new URLSearchParams(query)}`;
export const problem = (error) => h("p", { class: "problem", role: "alert" }, h("b", {}, "Error: "), error.message);
export const card = (title, ...children) => h("section", { class: "card" }, title && h("h2", {}, title), children);
export const field = (label, control) => h("label", { class: "field" }, h("span", {}, label), control);
export const count = (number) => Math.round(number).toLocaleString("en");
export const figure = (number) => number.toLocaleString("en", { maximumSignificantDigits: 4 });
export const gameName = ({ game, size }) =>
  ({ rps: "Rock-paper-scissors", bloodbowl: `Blood Bowl, ${size} a side` })[game] ?? game;
export const warning = (text) => h("p", { class: "warning" }, text);

// Only all is 100% and only none is 0%, so it takes more digits as it nears them.
export function percent(share) {
  const gap = Math.min(share, 1 - share);
  const digits = gap > 0 && gap < 0.0051 ? Math.min(6, Math.ceil(-Math.log10(100 * gap))) : 0;
  return `${(100 * share).toFixed(digits)}%`;
}

// Replace an element's children only if they differ, so that a refresh never swallows a click or takes the focus.
export function arrange(element, children) {
  const isSame = children.length === element.children.length && children.every((c, i) => c === element.children[i]);
  return isSame ? element : fill(element, children);
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// `options` are pairs of a value and its label. The choice is kept if it is still among them.
export function setOptions(select, options, chosen = select.value) {
  fill(
    select,
    options.map(([value, label]) => h("option", { value }, label)),
  );
  if (options.some(([value]) => String(value) === String(chosen))) select.value = chosen;
  return select;
}
