// Charts of measurements, curves and bands. Each is { node, keys, notes }, to be shown or saved.
const BAND_ROOM = 0.3; // the share of an axis that a band may add at each end
const DEEPEST_CURVE = 10; // times below the least measurement, on a log axis
const SAME_CURVE = 2, MOSTLY = 0.75; // pixels apart, and the share of their length
const extent = (values) => [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b), values[0] ?? 0));

// Measurements and curves set the range, so that a wide band cannot flatten them. A flat gene should look
// flat, so it spans `least` log2 units at the least, about zero if the values are `changes`.
function valueAxis({ label, log, changes, least = 1 }, measured, fitted, bands = []) {
  const logged = (values) => values.filter((value) => Number.isFinite(value) && (!log || value > 0)).map(log ? Math.log2 : Number);
  const seen = logged(measured), floor = log && seen.length ? extent(seen)[0] - Math.log2(DEEPEST_CURVE) : -Infinity;
  let [low, high] = extent([...seen, ...logged(fitted).map((value) => Math.max(value, floor))]);
  const middle = changes ? 0 : (low + high) / 2;
  [low, high] = [Math.min(low, middle - least / 2), Math.max(high, middle + least / 2)];
  const room = BAND_ROOM * (high - low), [lowest, highest] = extent([low, high, ...logged(bands)]), margin = room / 6;
  [low, high] = [Math.max(lowest, low - room) - margin, Math.min(highest, high + room) + margin].map((end) => (log ? 2 ** end : end));
  const none = log ? [...measured, ...fitted].filter((value) => Number.isFinite(value) && (value <= 0 || value < low)) : [];
  return { low, high, label, log, zero: none.length && (none.some((value) => value < 0) ? "≤0" : "0") };
}

// The groups of series whose curves, as drawn, hide one another. Each may still start from its own level.
function coinciding(series, lines) {
  const heightAt = (line, x) => {
    const at = line.findIndex(([next]) => next >= x), [[x0, y0], [x1, y1]] = [line[Math.max(at - 1, 0)], line.at(at)];
    return x1 === x0 ? y1 : y0 + ((x - x0) / (x1 - x0)) * (y1 - y0);
  };
  const same = (one, other) => {
    const shared = one.filter(([x]) => other[0]?.[0] <= x && x <= other.at(-1)[0]);
    return shared.length > 1
      && shared.filter(([x, y]) => Math.abs(y - heightAt(other, x)) < SAME_CURVE).length >= MOSTLY * shared.length;
  };
  const groups = [];
  lines.forEach((line, at) => groups.find(([first]) => same(line, lines[first]))?.push(at) ?? groups.push([at]));
  return groups.filter((group) => group.length > 1).map((group) => group.map((at) => series[at].name));
}

// A series is { name, look, times, value, lower, upper, points }, and a point is { time, value, more }.
// The axes are made to hold `all`, so that several charts can share them.
function timeChart(series, size, scale, { all = series, keyboard = true } = {}) {
  const each = (part, among = all) => among.flatMap((one) => one[part] ?? []);
  const [start, end] = extent(each("times", series)), margin = 0.05 * (end - start) || 1;
  const up = valueAxis(scale, each("points").map(({ value }) => value), each("value"), [...each("lower"), ...each("upper")]);
  const { node, x, y } = axes(size, { low: start - margin, high: end + margin, label: DATA.time }, up);
  const placed = (times, row) => times.flatMap((time, at) => (row[at] === null ? [] : [[x(time), y(row[at])]]));
  for (const { times, lower, upper, look } of series.filter((one) => one.lower)) {
    const outline = [...placed(times, lower), ...placed(times, upper).reverse()].join(" ");
    node.append(svg("polygon", { class: "band", points: outline, fill: colourOf(look), opacity: 0.15 }));
  }
  const lines = series.map(({ times, value }) => placed(times, value));
  node.append(...series.map(({ look }, at) => curve(look, lines[at])));

  // Conditions stand side by side at each time, but stay nearer to it than to the next.
  const sampled = [...new Set(each("points", series).map(({ time }) => x(time)))].sort((a, b) => a - b);
  const gap = (at) => Math.min(...sampled.filter((other) => other !== at).map((other) => Math.abs(other - at)));
  const steps = new Map(sampled.map((at) => [at, Math.min(6, Math.min(0.8 * gap(at), 0.07 * size[0]) / series.length)]));
  const points = series.flatMap(({ name, look, points }, rank) => points.map(({ time, value, more = "" }) => ({
    look, x: x(time) + steps.get(x(time)) * (rank - (series.length - 1) / 2), y: y(value),
    text: `${name}\n${DATA.time}: ${time}\n${scale.unit}: ${value}${more}` })));
  drawPoints(node, points, keyboard);

  const cut = [...each("lower", series), ...each("upper", series)].some((value) => value !== null && (value < up.low || value > up.high));
  const notes = coinciding(series, lines).map((names) =>
    (names.length > 2 && names.length === series.length ? "All the curves mostly coincide." : `The curves of ${listed(names)} mostly coincide.`));
  return { node, keys: keysOf(series), notes: [...notes, ...(cut ? ["A band runs past the axis."] : [])] };
}

function drawPoints(node, points, keyboard) {
  points.sort((a, b) => a.x - b.x || b.y - a.y);
  node.append(...points.map(({ look, x, y }) =>
    marker(look, x.toFixed(2), y, { class: "point", "fill-opacity": 0.8, stroke: "white", "stroke-width": 0.4 })));
  showValues(node, points, keyboard);
}

// Measured against fitted. A sample is { name, look, measured, fitted }.
function diagonalChart(samples, size, scale, keyboard) {
  const axis = valueAxis(scale, ...["measured", "fitted"].map((part) => samples.map((sample) => sample[part])));
  const { node, x, y } = axes(size, { ...axis, label: `fitted (${scale.unit})` }, { ...axis, label: `measured (${scale.unit})` });
  node.append(svg("path", { d: `M${x(axis.low)} ${y(axis.low)}L${x(axis.high)} ${y(axis.high)}`, stroke: "#8A8A8A" }));
  drawPoints(node, samples.map(({ name, look, measured, fitted }) =>
    ({ look, x: x(fitted), y: y(measured), text: `${name}\nmeasured: ${measured}\nfitted: ${fitted}` })), keyboard);
  return { node, keys: keysOf([...new Map(samples.map((sample) => [sample.look, sample])).values()], false), notes: [] };
}

// A chart at full size, with its legend, its notes and the buttons that save it.
function chartFigure(title, { node, keys, notes }) {
  if (!node) return note(notes.join(" "));
  return html("figure", {}, html("figcaption", {}, title), node, legend(keys), ...notes.map(note),
    html("div", { class: "controls" }, figureButtons(() => ({ title, panels: [{ node }], keys, notes }))));
}

// Small charts, a page at a time, under one legend of what they draw.
// `panelOf(item)` gives { caption, label, charts, marks }, where `label` is the caption as the page shows it.
function chartGrid(title, panelOf, options, { keyed = true, notes = () => [] } = {}) {
  let panels = [];
  const charts = () => panels.flatMap((panel) => panel.charts);
  const keys = () => (keyed ? [...new Map(charts().flatMap((chart) => chart.keys).map((key) => [key.name, key])).values()] : [])
    .sort((a, b) => a.look - b.look);
  const draw = (items) => {
    panels = items.map(panelOf);
    return html("div", {}, legend(keys()), ...notes().map(note), html("div", { class: "panels" }, ...panels.map(({ caption, label, charts, marks }) =>
      html("figure", {}, html("figcaption", {}, label ?? caption), ...charts.map(({ node }) => node ?? ""),
        marks ? html("div", { class: "note mark" }, marks) : "",
        html("div", { class: "note remark" }, charts.flatMap((chart) => chart.notes).join(" "))))));
  };
  const figure = () => ({ title, keys: keys(), notes: notes(), across: panels[0]?.charts.length === 2 ? 4 : 5,
    panels: panels.flatMap(({ caption, charts, marks }) => charts.filter(({ node }) => node)
      .map(({ node, notes }) => ({ node, caption, remark: [...(marks ? [`(${marks})`] : []), ...notes].join(" ") }))) });
  const list = paged({ most: 200, printed: 50, what: "figure", ...options, draw });
  list.node.lastChild.before(html("div", { class: "controls" }, figureButtons(figure)));
  return list;
}

// Drawn at the width that there is, since a chart that is shrunk has labels too small to read.
const fullSize = () => [Math.max(260, Math.min(440, byId("gene").clientWidth - 32)), 290];
