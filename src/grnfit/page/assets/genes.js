// The page of a fit: one gene's panel, and the grid of all genes' curves.
const EDGES = DATA.tables.find((table) => table.role === "edges");
const COURSE_NAMES = DATA.courses.map((course) => course.name), SMALL = [222, 185];
const MOST_BANDS = 3; // more would hide each other, so then only the first condition has one
const FOLLOWS = "follows its data", followsData = (gene) => DATA.marks[gene]?.includes(FOLLOWS);

// The mean of the logarithms would lose any zero, so this is the plain mean on a log axis too.
function meansOf(points) {
  return [...new Set(points.map(({ time }) => time))].map((time) => {
    const values = points.filter((point) => point.time === time).map(({ value }) => value);
    const mean = values.reduce((sum, value) => sum + value) / values.length;
    return { time, value: Number(mean.toPrecision(4)), more: ` (mean of ${values.length})` };
  });
}

function courseChart(gene, size, keyboard) {
  const chosen = chosenConditions(COURSE_NAMES), wanted = chosen.length ? chosen : upTo(COURSE_NAMES.length);
  const drawn = wanted.filter((at) => !DATA.courses[at].deleted.includes(gene));
  const lacking = wanted.filter((at) => !drawn.includes(at)).map((at) => COURSE_NAMES[at]);
  const notes = lacking.length ? [`Deleted in ${listed(lacking)}, so not drawn there.`] : [];
  if (!drawn.length) return { keys: [], notes };
  if (drawn.every((at) => DATA.courses[at].value[gene].every((value) => value === null))) return { keys: [], notes: ["It has no curve."] };
  const series = drawn.map((look, rank) => {
    const { name, times, value, lower, upper, sampled, measured } = DATA.courses[look];
    const points = sampled.map((time, at) => ({ time, value: measured[gene][at] })).filter((point) => point.value !== null);
    const band = lower && !followsData(gene) && (drawn.length <= MOST_BANDS || !rank) ? { lower: lower[gene], upper: upper[gene] } : {};
    return { name, look, times, value: value[gene], ...band, points: address.get("means") ? meansOf(points) : points };
  });
  const chart = timeChart(series, size, DATA.scale, { keyboard });
  return { ...chart, notes: [...chart.notes, ...notes] };
}

// What the marks of a chart of time courses are, so that a saved one needs no caption.
function courseNotes(gene) {
  const shown = chosenConditions(COURSE_NAMES).length || COURSE_NAMES.length;
  const band = shown > MOST_BANDS ? " and, for the first condition drawn, its 95% band" : " with its 95% band";
  const model = `Lines are the model${DATA.courses[0].lower ? band : ""}`;
  const lines = followsData(gene) ? "Lines are its smoothed measurements, and not the model"
    : gene === undefined && DATA.order.some(followsData) ? `${model}, or smoothed measurements where a gene ${FOLLOWS}` : model;
  return [`Points are ${address.get("means") ? "means of replicates" : "measurements"}`
    + `${shown > 1 ? ", set side by side at each time" : ""}. ${lines}.`];
}

function steadyChart(gene, size, keyboard) {
  const { measured, fitted, mutant } = DATA.steady;
  const samples = mutant.map((is, at) =>
    ({ name: is ? "knockouts" : "no deletion", look: Number(is), measured: measured[gene][at], fitted: fitted[gene][at] }))
    .filter((sample) => sample.measured !== null && sample.fitted !== null);
  return samples.length ? diagonalChart(samples, size, DATA.scale, keyboard) : { keys: [], notes: ["No steady state to compare."] };
}

// In the picture, the other genes' edges fade. With no gene, or one that is not drawn, none does.
function highlight(gene) {
  const node = byId(`node-${gene}`);
  document.querySelector("#network .chosen")?.classList.remove("chosen");
  node?.classList.add("chosen");
  byId("network").dataset.state = node ? `${DATA.genes[gene]} is outlined, and the edges that do not touch it are faded.`
    : gene === undefined ? "" : `${DATA.genes[gene]} is not among the genes drawn.`;
  for (const edge of document.querySelectorAll("#network [id^=edge-]")) {
    const at = edge.id.slice("edge-".length);
    edge.classList.toggle("faded", Boolean(node) && DATA.ends.every((genes) => genes[at] !== gene));
  }
}

function ownEdges(name, end, others) {
  const names = EDGES ? column(EDGES, end) : [], rows = upTo(names.length).filter((row) => names[row] === name);
  return [html("h3", {}, `Its ${others}: ${counted(rows.length)}`),
    rows.length ? tableView(`The ${others} of ${name}`, EDGES, rows, { brief: true, hidden: NOT_IN_BRIEF }) : ""];
}

const replicated = DATA.courses.some(({ sampled }) => new Set(sampled).size < sampled.length);

function showPanel() {
  const [about, charts, edges] = [html("p", { id: "gene-note", class: "note" }), html("div"), html("div")];
  byId("gene-panel").append(html("div", { class: "beside" },
    html("div", {}, about, conditionControls(COURSE_NAMES, "gene", replicated), charts), edges));
  let shown;
  function drawCharts() {
    if (shown === undefined) return charts.replaceChildren();
    const name = bothNames(DATA.genes[shown]), marks = DATA.marks[shown].map((mark) => `, ${mark}`).join("");
    const course = DATA.courses.length && courseChart(shown, fullSize(), true);
    if (course.node) course.notes.push(...courseNotes(shown));
    redraw(charts, course ? chartFigure(`${name} over time${marks}`, course) : "",
      DATA.steady ? chartFigure(`${name} at steady state${marks}`, steadyChart(shown, fullSize(), true)) : "");
  }
  address.follow(CONDITION_KEYS, drawCharts);
  startLookup("gene", DATA.order.map((gene) => DATA.genes[gene]), DATA.order[0], (gene, chosen) => {
    const name = DATA.genes[shown = gene];
    about.textContent = DATA.notes[gene] ?? "";
    drawCharts();
    edges.replaceChildren(...ownEdges(name, "target", "regulators"), ...ownEdges(name, "regulator", "targets"));
    highlight(chosen ? gene : undefined);
  });
}

function geneGrid(key, title, chart, notes) {
  const matching = (query) => DATA.order.filter((gene) => spellings(DATA.genes[gene]).some((name) => name.includes(query)));
  const panel = (gene) => ({ caption: DATA.genes[gene], label: geneLink(DATA.genes[gene]),
    charts: [chart(gene, SMALL, false)], marks: DATA.marks[gene].join(", ") });
  const options = { view: addressed(key, "curves"), size: 25, total: DATA.genes.length, label: "Search genes", matching };
  return chartGrid(title, panel, options, { notes });
}

function showCurves() {
  if (DATA.courses.length) {
    let grid;
    address.follow(CONDITION_KEYS, () => grid?.refresh());
    grid = geneGrid("curves", "Genes over time", courseChart, courseNotes);
    byId("curves").append(conditionControls(COURSE_NAMES, "curves", replicated), grid.node);
  }
  if (DATA.steady) byId("curves").append(html("h3", {}, "Steady states"), geneGrid("steady", "Steady states", steadyChart).node);
}

// These rules are within the picture, so that they are saved with it.
byId("network").querySelector("svg").append(svg("style", {},
  ".faded { opacity: 0.1 } .chosen [style*='fill: none'] { stroke: black !important; stroke-width: 2.4 !important }"));
linkShapes(byId("network"), "node-");
byId("network").querySelector("svg").onclick = (event) => { if (!event.target.closest("[id^=node-]")) highlight(); };
showPanel();
showCurves();
