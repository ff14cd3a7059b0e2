// Building the page's elements. Text enters the document as text nodes only, never as markup.
const DATA = JSON.parse(document.getElementById("data").textContent);
const [INK, SOFT] = ["#22282e", "#59636e"];

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const drawing = (width, height, attributes, ...children) => svg("svg",
  { width, height, viewBox: `0 0 ${width} ${height}`, "font-size": 11, fill: SOFT, ...attributes }, ...children);
const note = (text) => html("p", { class: "note" }, text);
const button = (label, onclick, attributes = {}) => html("button", { type: "button", onclick, ...attributes }, label);
const byId = (id) => document.getElementById(id);
const upTo = (count) => Array.from({ length: count }, (_, index) => index);
const counted = (count) => count.toLocaleString("en");
const listed = (names) => new Intl.ListFormat("en-GB").format(names);
const column = (table, name) => table.columns[table.names.indexOf(name)];

const OTHER_NAMES = new Map(Object.entries(DATA.other_names ?? {}));
const otherNames = (name) => OTHER_NAMES.get(name) ?? [];
const spellings = (name) => [String(name ?? ""), ...otherNames(name)].map((one) => one.toLowerCase());
const bothNames = (name) => (otherNames(name).length ? `${name} (${otherNames(name)[0]})` : name);

function spelled(value) {
  if (typeof value !== "number" || Number.isInteger(value)) return String(value ?? "");
  const size = Math.abs(value);
  return size < 1e-4 ? value.toExponential(2) : size >= 100 ? value.toFixed(1) : value.toPrecision(3);
}

// Replaces a node's content. If the keyboard was in it, it moves to the control with the same `data-place`.
function redraw(node, ...children) {
  const focused = node.contains(document.activeElement) && document.activeElement;
  node.replaceChildren(...children);
  if (!focused || focused === node) return;
  const twin = [...node.querySelectorAll("[data-place]")].find((one) => one.dataset.place === focused.dataset.place);
  (focused.isConnected ? focused : twin)?.focus({ preventScroll: true });
}

// The first columns, which name a row, stay in place as far as they leave room for the rest.
function freezeNames(box) {
  const table = box.querySelector(":scope > table");
  if (!table) return;
  for (const cell of table.querySelectorAll(".frozen")) cell.classList.remove("frozen");
  if (box.scrollWidth <= box.clientWidth + 1) return;
  const headings = [...table.rows[0].cells], naming = headings.findLastIndex((cell) => cell.matches(".name"));
  let left = 0;
  for (const [at, heading] of headings.slice(0, Math.max(naming, 0) + 1).entries()) {
    const { width } = heading.getBoundingClientRect();
    if (left + width > 0.6 * box.clientWidth || (at && heading.matches(".number"))) break;
    for (const { cells } of table.rows) filled(cells[at], { style: `left: ${left}px` }, []).classList.add("frozen");
    left += width;
  }
  box.style.cssText = `--frozen: ${left}px; --room: ${box.clientWidth - left}px`;
}

// A box for what may be wider than the screen. It says so when it is, and the keyboard can then scroll it.
function sideways(what, ...children) {
  const box = html("div", { class: "scroll" }, ...children);
  const hint = html("p", { class: "note hint", hidden: "" }, `Scroll sideways for the rest of this ${what} →`);
  const check = () => {
    freezeNames(box);
    hint.hidden = box.scrollWidth <= box.clientWidth + 1;
    box.tabIndex = hint.hidden ? -1 : 0;
  };
  const later = () => requestAnimationFrame(check);
  new ResizeObserver(later).observe(box);
  new MutationObserver(later).observe(box, { childList: true });
  return { node: html("div", { class: "sideways" }, hint, box), box };
}
