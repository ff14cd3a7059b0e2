// Choosing a regulator, to see its activity, its mRNA and its targets.
const [REGULATORS, PRIOR, PROPOSALS] =
  ["regulators", "prior", "proposals"].map((role) => DATA.tables.find((table) => table.role === role));
const POSITION = new Map(DATA.genes.map((name, index) => [name, index]));
const byId = (id) => document.getElementById(id);
const note = (text) => html("p", { class: "note" }, text);

function geneLink(name) {
  if (!POSITION.has(name)) return spelled(name);
  const onclick = () => { choose(POSITION.get(name)); byId("gene").scrollIntoView(); };
  return html("button", { class: "gene", onclick }, name);
}

// Activities are small, so the range is narrower than a gene's. It always holds zero.
function changeRange(...rows) {
  const finite = rows.flat().filter(Number.isFinite);
  const [low, high] = [Math.min(-0.1, ...finite), Math.max(0.1, ...finite)], margin = 0.05 * (high - low);
  return [low - margin, high + margin];
}

function changeChart(columns, size, range, label, colour, values, lower, upper) {
  const [start, end] = [columns[0], columns.at(-1)].map((at) => DATA.times[at]), margin = 0.03 * (end - start);
  const { node, x, y } = axes(size, [start - margin, end + margin], range, DATA.time, label);
  const points = (row) => columns.filter((at) => row[at] !== null).map((at) => [x(DATA.times[at]), y(row[at])]);
  if (lower) {
    const outline = [...points(lower), ...points(upper).reverse()].join(" ");
    node.append(svg("polygon", { class: "band", points: outline, fill: colourOf(colour), opacity: 0.18 }));
  }
  node.append(svg("polyline", { points: points(values).join(" "), fill: "none", stroke: colourOf(colour), "stroke-width": 1.8 }),
    ...points(values).map((place) => marker(colour, ...place)));
  return node;
}

// A panel for each condition, all on one scale. The mRNA has its own, as it often changes far more.
function coursePanels({ activity, lower, upper, mrna }) {
  const alone = DATA.courses.length === 1, size = alone ? [440, 250] : [215, 150];
  const timed = (row) => DATA.courses.flat().map((at) => row[at]), measured = timed(mrna).some(Number.isFinite);
  const [bandRange, mrnaRange] = [changeRange(timed(lower), timed(upper)), changeRange(timed(mrna))];
  const panel = (columns) => html("figure", {}, html("figcaption", {}, alone ? "" : DATA.conditions[columns[0]]),
    changeChart(columns, size, bandRange, "activity (log2)", 0, activity, lower, upper),
    measured ? changeChart(columns, size, mrnaRange, "own mRNA (log2)", 1, mrna) : "");
  const matching = (query) => DATA.courses.filter(([at]) => DATA.conditions[at].toLowerCase().includes(query));
  const draw = (courses) => html("div", { class: alone ? "" : "panels" }, ...courses.map(panel));
  return paged(10, "Search conditions", matching, draw).node;
}

// Samples with no time have no order, so they are a table, with the largest change first.
function stateTable({ activity, lower, upper, mrna }) {
  const rows = [...DATA.states].sort((a, b) => Math.abs(activity[b]) - Math.abs(activity[a]));
  const table = { names: ["sample", "activity", "lower", "upper", "own_mRNA"], role: "",
    columns: [DATA.conditions, activity, lower, upper, mrna] };
  return html("div", { id: "states" }, tableView(table, rows, 10));
}

function described(regulator) {
  const [targets, score, q, direction, others] = ["targets", "score", "q_value", "direction", "confused_with"]
    .map((name) => column(REGULATORS, name)[regulator]);
  if (score === null) return `Not scored: too few of its targets were measured (${targets}).`;
  const finding = q > DATA.significant ? "No response was found"
    : direction === "unknown" ? "It responds" : `It responds, and is ${direction} where its targets stand out most`;
  return [`${finding} (q = ${spelled(q)}, from ${counted(targets)} measured targets).`,
    direction === "unknown" ? "Its direction is unknown, so the activity may be upside down." : "",
    others ? `The data cannot tell it from ${others}.` : ""].join(" ").trim();
}

function ownRows(title, table, name) {
  const regulators = column(table, "regulator"), rows = upTo(regulators.length).filter((row) => regulators[row] === name);
  const kept = (_, at) => !["regulator", "sign_confidence", "contradicts_known_sign"].includes(table.names[at]);
  const narrow = { names: table.names.filter(kept), columns: table.columns.filter(kept), role: "" };
  return html("div", { id: `own-${table.role}` }, html("h3", {}, `${title}: ${counted(rows.length)}`),
    rows.length ? tableView(narrow, rows, 10) : "");
}

function choose(regulator) {
  const name = DATA.genes[regulator], row = DATA.scored.indexOf(name);
  const parts = [html("h3", { id: "gene-name" }, name), html("p", { id: "gene-note" }, described(regulator))];
  if (row >= 0) {
    const own = Object.fromEntries(["activity", "lower", "upper", "mrna"].map((part) => [part, DATA[part][row]]));
    parts.push(DATA.courses.length ? coursePanels(own) : "", DATA.states.length ? stateTable(own) : "",
      note(`The activity has a 95% band.${own.mrna.some(Number.isFinite) ? "" : " Its own mRNA is not in the data."}`));
  }
  byId("gene-message").textContent = "";
  byId("gene-panel").replaceChildren(...parts,
    html("div", { class: "beside" }, ownRows("Its targets", PRIOR, name), ownRows(DATA.proposed, PROPOSALS, name)));
}

function lookUp(event) {
  const typed = event.target.value.trim(), query = typed.toLowerCase();
  const found = DATA.genes.filter((name) => name.toLowerCase().includes(query));
  const exact = POSITION.has(typed) ? typed : found.find((name) => name.toLowerCase() === query);
  byId("gene-names").replaceChildren(...found.slice(0, 30).map((value) => html("option", { value })));
  if (exact !== undefined || found.length === 1) choose(POSITION.get(exact ?? found[0]));
  else if (!query) byId("gene-message").textContent = "";
  else byId("gene-message").textContent = found.length ? `${counted(found.length)} regulators match.` : "No regulator has this name.";
}

byId("heat-map").onclick = (event) => {
  const label = event.target.closest("[id^=regulator-]");
  if (!label) return;
  choose(Number(label.id.slice("regulator-".length)));
  byId("gene").scrollIntoView({ behavior: "smooth" });
};
byId("gene-search").oninput = lookUp;
choose(Math.max(0, column(REGULATORS, "q_value").findIndex((q) => q !== null && q <= DATA.significant)));
