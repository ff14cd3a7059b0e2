// Tables that can be sorted, filtered and saved.
const NOT_IN_BRIEF = new Set(["lower", "upper", "sign_confidence", "association_confidence", "reason"]);
const MOST_ROWS_SHOWN = 2000, MOST_ROWS_PRINTED = 200, MOST_ROWS_PLOTTED = 300;
const isNumeric = (values) => values.some((value) => typeof value === "number");

// Empty cells go last, whichever the direction.
function comparing(values, direction) {
  const collator = new Intl.Collator("en", { numeric: true });
  const key = (row) => (values[row] === "inf" ? Infinity : values[row] === "-inf" ? -Infinity : values[row]);
  const empty = (value) => value === null || value === "";
  return (one, other) => {
    const [a, b] = [key(one), key(other)];
    if (empty(a) || empty(b)) return empty(a) - empty(b);
    return direction * (typeof a === "number" && typeof b === "number" ? a - b || 0 : collator.compare(a, b));
  };
}

// The verdict comes before any number, so that a narrow screen never shows a weight without it.
function columnOrder(table, hidden) {
  const firstNumber = table.columns.findIndex(isNumeric);
  const place = (at) => (table.names[at] === "verdict" && firstNumber > 0 ? Math.min(at, firstNumber - 0.5) : at);
  return upTo(table.names.length).filter((at) => !hidden.has(table.names[at])).sort((a, b) => place(a) - place(b));
}

// A `brief` table is part of a gene's panel. Its `hidden` columns are still saved.
function tableView(title, table, rows, { size = 10, view = unaddressed(), brief = false, hidden = new Set() } = {}) {
  const shown = columnOrder(table, hidden), filters = brief ? [] : filtersOf(table, rows), drawn = table.role === "edges";
  const classes = table.names.map((name, at) =>
    (["reason", "verdict"].includes(name) ? name : isNumeric(table.columns[at]) ? "number" : NAME_COLUMNS.includes(name) ? "name" : ""));
  const direction = (at) => (view.get("sort") !== table.names[at] ? 0 : view.get("order") ? -1 : 1);
  const matching = (query) => {
    const found = matchingRows(table, rows, query, filters, view), at = table.names.indexOf(view.get("sort"));
    return at < 0 ? found : found.sort(comparing(table.columns[at], direction(at)));
  };
  const heading = (at) => html("th",
    { class: classes[at], scope: "col", "aria-sort": ["descending", "none", "ascending"][direction(at) + 1] },
    button(table.names[at].replaceAll("_", " "),
      () => view.set({ sort: table.names[at], order: direction(at) > 0 ? "down" : "", page: view.get("page") === "all" && "all" }),
      { "data-place": `sort ${at}` }));
  const cell = (at, row) => html("td", { class: classes[at] },
    (DATA.genes && NAME_COLUMNS.includes(table.names[at]) ? geneLink : spelled)(table.columns[at][row]));
  const draw = (page) => {
    const picture = drawn && intervalColumn(table, page, brief ? 150 : table.names.includes("reason") ? 180 : 380);
    const after = shown.findLastIndex((at) => ["weight", "upper"].includes(table.names[at])) + 1;
    const line = (cells, extra) => html("tr", {}, ...cells.slice(0, after), extra || "", ...cells.slice(after));
    return html("table", { class: table.role, "aria-label": title },
      html("thead", {}, line(shown.map(heading), picture.heading)),
      html("tbody", {}, ...page.map((row) => line(shown.map((at) => cell(at, row)), picture && picture.cell(row)))));
  };
  const list = paged({ view, size, most: MOST_ROWS_SHOWN, printed: brief ? size : MOST_ROWS_PRINTED, total: rows.length,
    label: "Search", matching, draw, filters, keys: ["sort", "order"] });
  const figure = () => {
    const all = list.items(), plotted = all.slice(0, MOST_ROWS_PLOTTED), more = all.length - plotted.length;
    const rest = `These are the first in the table's order. ${counted(more)} more are left out; the CSV has them all.`;
    return intervalFigure(`Weights of ${counted(plotted.length)} of ${counted(rows.length)} edges`,
      table, plotted, [...list.chosen(), more ? rest : ""]);
  };
  list.node.lastChild.before(html("div", { class: "controls" },
    tableButtons(title, table, list.items), drawn && !brief ? figureButtons(figure, "plot as ") : ""));
  return list.node;
}

function showTables() {
  const taken = new Set();
  for (const holder of document.querySelectorAll("[data-table]")) {
    const table = DATA.tables[holder.dataset.table], count = table.columns[0]?.length ?? 0;
    const title = holder.querySelector("summary").textContent, name = table.role || slug(title);
    const prefix = taken.has(name) ? `${name}-${holder.dataset.table}` : name;
    taken.add(name);
    holder.id = `table-${prefix}`;
    if (count < table.total) {
      holder.append(note(`This page searches and saves only the first ${counted(count)} of ${counted(table.total)} rows. `
        + "The CSV file in the results' folder has them all."));
    }
    const view = addressed(prefix, holder.id), keys = ["search", "sort", "page", ...NAME_COLUMNS, ...CHOICE_COLUMNS];
    view.follow(keys, () => { holder.open ||= keys.some(view.get); });
    holder.append(tableView(title, table, upTo(count), { size: table.role === "edges" ? 40 : 25, view }));
  }
}
