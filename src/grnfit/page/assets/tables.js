// Sortable, searchable tables in pages. Text enters the document as text nodes only, never as markup.
"use strict";
const DATA = JSON.parse(document.getElementById("data").textContent);
const GENE_COLUMNS = new Set(DATA.genes ? ["gene", "regulator", "target"] : []);
const NOT_IN_BRIEF = new Set(["lower", "upper", "sign_confidence", "association_confidence", "reason"]);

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
const upTo = (count) => Array.from({ length: count }, (_, index) => index);
const counted = (count) => count.toLocaleString("en");
const column = (table, name) => table.columns[table.names.indexOf(name)];

function spelled(value) {
  if (typeof value !== "number" || Number.isInteger(value)) return String(value ?? "");
  const size = Math.abs(value);
  return size < 1e-4 ? value.toExponential(2) : size >= 100 ? value.toFixed(1) : value.toPrecision(3);
}

// Shows `size` items at a time. `matching(query)` gives the items, and `draw(items)` one page of them.
function paged(size, label, matching, draw) {
  let first = 0;
  const turn = (step) => () => { first += step; refresh(); };
  const restart = () => { first = 0; refresh(); };
  const search = html("input", { type: "search", placeholder: label, "aria-label": label, oninput: restart });
  const back = html("button", { onclick: turn(-size) }, "Previous");
  const next = html("button", { onclick: turn(size) }, "Next");
  const place = html("span", { class: "note", role: "status" });
  const body = html("div", { class: "scroll" });
  function refresh() {
    const items = matching(search.value.trim().toLowerCase());
    const last = Math.min(first + size, items.length);
    place.textContent = last ? `${counted(first + 1)} to ${counted(last)} of ${counted(items.length)}` : "No match";
    back.disabled = first === 0;
    next.disabled = last === items.length;
    back.hidden = next.hidden = items.length <= size;
    body.replaceChildren(draw(items.slice(first, last)));
  }
  refresh();
  const controls = matching("").length > 5 ? html("div", { class: "controls" }, search, back, next, place) : "";
  return { node: html("div", {}, controls, body), restart };
}

// A heading with the scale, and a picture of each weight with its interval, for these rows of the edges.
function intervalColumn(table, rows, width) {
  const [weight, lower, upper, verdict, association] =
    ["weight", "lower", "upper", "verdict", "association"].map((name) => column(table, name));
  const ends = (row) => [weight, lower, upper].map((values) => values?.[row]).filter(Number.isFinite);
  const limit = Math.max(0, ...rows.flatMap(ends).map(Math.abs)) || 1;
  const x = (value) => width / 2 + (value / limit) * (width / 2 - 6);
  const label = (at, anchor, value) => svg("text", { x: at, y: 13, "text-anchor": anchor }, spelled(value));
  const scale = [label(0, "start", -limit), label(width / 2, "middle", 0), label(width, "end", limit)];
  const draw = (row) => {
    const associated = verdict?.[row] === "undetermined" && DATA.looks[`${association[row]} association`];
    const { colour, hollow, opacity } = associated || DATA.looks[verdict?.[row] || "not tested"];
    const [x1, x2] = [Math.min(...ends(row)), Math.max(...ends(row))].map(x);
    const marks = !Number.isFinite(weight[row]) ? [] : [
      svg("line", { x1, x2, y1: 10, y2: 10, stroke: colour, "stroke-width": 2, opacity }),
      svg("circle", { cx: x(weight[row]), cy: 10, r: 4, stroke: colour, "stroke-opacity": opacity, fill: hollow ? "white" : colour })];
    return svg("svg", { width, height: 20 }, svg("path", { d: `M${x(0)} 0v20`, stroke: "#bbb" }), ...marks);
  };
  return { heading: svg("svg", { width, height: 18, class: "chart" }, ...scale), draw };
}

// Empty cells go last, whichever the direction.
function comparing(values, direction) {
  const collator = new Intl.Collator("en", { numeric: true });
  const key = (row) => ({ inf: Infinity, "-inf": -Infinity })[values[row]] ?? values[row];
  const empty = (value) => value === null || value === "";
  return (one, other) => {
    const [a, b] = [key(one), key(other)];
    if (empty(a) || empty(b)) return empty(a) - empty(b);
    return direction * (typeof a === "number" && typeof b === "number" ? a - b || 0 : collator.compare(a, b));
  };
}

function tableView(table, rows, size, brief = false) {
  let sorted = -1, direction = 1;
  const shown = upTo(table.names.length).filter((at) => !brief || !NOT_IN_BRIEF.has(table.names[at]));
  const kinds = table.columns.map((values) => (values.some((value) => typeof value === "number") ? "number" : ""));
  const texts = table.columns.filter((_, at) => !kinds[at]);
  const searched = texts.length ? texts : table.columns;
  const matching = (query) => {
    const words = query.split(/\s+/);
    const has = (row, word) => searched.some((values) => String(values[row] ?? "").toLowerCase().includes(word));
    return query ? rows.filter((row) => words.every((word) => has(row, word))) : rows;
  };
  const sortBy = (at) => () => {
    [sorted, direction] = [at, sorted === at ? -direction : 1];
    rows.sort(comparing(table.columns[at], direction));
    view.restart();
  };
  const heading = (at) => html("th",
    { class: kinds[at], "aria-sort": at !== sorted ? "none" : direction > 0 ? "ascending" : "descending" },
    html("button", { onclick: sortBy(at) }, table.names[at].replaceAll("_", " ")));
  const cell = (at, value) =>
    html("td", { class: table.names[at] === "reason" ? "reason" : kinds[at] },
      GENE_COLUMNS.has(table.names[at]) ? geneLink(value) : spelled(value));
  const view = paged(size, "Search", matching, (page) => {
    const picture = table.role === "edges" && intervalColumn(table, page, brief ? 150 : table.names.includes("reason") ? 160 : 380);
    const line = (row) => html("tr", {}, ...shown.map((at) => cell(at, table.columns[at][row])),
      picture ? html("td", {}, picture.draw(row)) : "");
    return html("table", { class: table.role },
      html("thead", {}, html("tr", {}, ...shown.map(heading), picture ? html("th", {}, picture.heading) : "")),
      html("tbody", {}, ...page.map(line)));
  });
  return view.node;
}

function showTables() {
  for (const holder of document.querySelectorAll("[data-table]")) {
    const table = DATA.tables[holder.dataset.table], count = table.columns[0]?.length ?? 0;
    if (count < table.total) {
      const note = `The first ${counted(count)} of ${counted(table.total)} rows. The CSV file has them all.`;
      holder.append(html("p", { class: "note" }, note));
    }
    holder.append(tableView(table, upTo(count), table.role === "edges" ? 40 : 25));
  }
}
