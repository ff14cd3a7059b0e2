// Edges' weights with their intervals: as a column of their table, and as a figure to save.
function edgeKind(table, row) {
  const [verdict, association] = ["verdict", "association"].map((name) => column(table, name)?.[row]);
  const associated = `${association} association`;
  return verdict === "undetermined" && associated in DATA.looks ? associated : verdict || "not tested";
}

function intervalMarks(kind, from, at, to, y) {
  const { colour, hollow, opacity } = DATA.looks[kind];
  return [svg("line", { x1: from, x2: to, y1: y, y2: y, stroke: colour, "stroke-width": 2, opacity }),
    svg("circle", { cx: at, cy: y, r: 4, stroke: colour, "stroke-opacity": opacity, fill: hollow ? "white" : colour })];
}

function intervalScale(table, rows, width) {
  const [weight, ...bounds] = ["weight", "lower", "upper"].map((name) => column(table, name));
  const ends = (row) => [weight, ...bounds].map((values) => values?.[row]).filter(Number.isFinite);
  const limit = Math.max(0, ...rows.flatMap(ends).map(Math.abs)) || 1;
  const x = (value) => width / 2 + (value / limit) * (width / 2 - 12);
  const marks = (row, y) => (!Number.isFinite(weight[row]) ? []
    : intervalMarks(edgeKind(table, row), ...[Math.min(...ends(row)), weight[row], Math.max(...ends(row))].map(x), y));
  const labels = (y) => ticks(-limit, limit, Math.max(4, width / 45)).map((value) =>
    svg("text", { x: x(value), y, "text-anchor": "middle" }, tickLabel(value)));
  return { zero: (height) => svg("path", { d: `M${x(0)} 0v${height}`, stroke: "#bbb" }), marks, labels };
}

function intervalColumn(table, rows, width) {
  const { zero, marks, labels } = intervalScale(table, rows, width);
  return {
    heading: html("th", { class: "interval", "aria-label": "weight, drawn" }, drawing(width, 18, {}, ...labels(13))),
    cell: (row) => html("td", { class: "interval" }, drawing(width, 20, { "aria-hidden": true }, zero(20), ...marks(row, 10))),
  };
}

function intervalFigure(title, table, rows, notes) {
  const width = 400, step = 17, bottom = step * rows.length, { zero, marks, labels } = intervalScale(table, rows, width);
  const names = rows.map((row) => ["regulator", "target"].map((end) => column(table, end)[row]).join(" → "));
  const left = 8 + Math.max(0, ...names.map((name) => textWidth(name, 11)));
  const label = table.names.includes("lower") ? "weight, with its 95% interval" : "weight";
  const node = drawing(left + width, bottom + 36, {}, svg("g", { transform: `translate(${left})` }, zero(bottom),
    ...rows.flatMap((row, at) => [...marks(row, step * (at + 0.5)),
      svg("text", { x: -4, y: step * (at + 0.5) + 4, "text-anchor": "end", fill: INK }, names[at])]),
    svg("path", { d: `M0 ${bottom}h${width}`, stroke: SOFT }), ...labels(bottom + 14),
    svg("text", { x: width / 2, y: bottom + 30, "text-anchor": "middle" }, label)));
  const keys = [...new Set(rows.map((row) => edgeKind(table, row)))]
    .map((name) => ({ name, sign: drawing(30, 14, {}, ...intervalMarks(name, 0, 15, 30, 7)) }));
  return { title, panels: rows.length ? [{ node }] : [], keys, notes };
}
