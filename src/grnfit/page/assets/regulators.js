// The page of activities: one regulator's activity, its mRNA and its targets.
const [REGULATORS, PRIOR, PROPOSALS] =
  ["regulators", "prior", "proposals"].map((role) => DATA.tables.find((table) => table.role === role));
const COURSE_NAMES = DATA.courses.map(([at]) => DATA.conditions[at]);
const ONE_CONDITION = new Set(DATA.conditions).size === 1; // it then has the name of its file
const NOT_IN_PANEL = new Set(["regulator", "sign_confidence", "contradicts_known_sign"]);
// Activities are small, so the least range is narrower than a gene's.
const changeScale = (what) => ({ label: `${what} (log2)`, unit: `${what} (log2)`, changes: true, least: 0.2 });

function seriesOf(look, what, values, lower, upper) {
  const columns = DATA.courses[look], own = (row) => row && columns.map((at) => row[at]);
  const points = columns.filter((at) => values[at] !== null).map((at) =>
    ({ time: DATA.times[at], value: values[at], more: lower ? ` (${lower[at]} to ${upper[at]})` : "" }));
  return { name: ONE_CONDITION ? what : COURSE_NAMES[look], look, times: own(DATA.times), value: own(values), lower: own(lower), upper: own(upper), points };
}

// Chosen conditions share a chart. Otherwise each has a panel, all on one scale.
// The mRNA has its own charts, as it often changes far more.
function courseCharts(name, { activity, lower, upper, mrna }) {
  const every = upTo(COURSE_NAMES.length), chosen = every.length === 1 ? every : chosenConditions(COURSE_NAMES);
  const kinds = [["activity", activity, lower, upper], ["own mRNA", mrna]]
    .map(([what, ...rows]) => ({ what, all: every.map((look) => seriesOf(look, what, ...rows)) }))
    .filter(({ all }) => all.some(({ points }) => points.length));
  const band = "The activity has a 95% band.";
  if (chosen.length) {
    return html("div", { class: "pair" }, ...kinds.map(({ what, all }) => {
      const chart = timeChart(chosen.map((at) => all[at]), fullSize(), changeScale(what));
      if (all[0].lower) chart.notes.push(band);
      return chartFigure(`${name}: ${what}`, chart);
    }));
  }
  const panel = (at) => ({ caption: COURSE_NAMES[at],
    charts: kinds.map(({ what, all }) => timeChart([all[at]], [215, 165], changeScale(what), { all })) });
  const matching = (query) => every.filter((at) => COURSE_NAMES[at].toLowerCase().includes(query));
  const options = { view: unaddressed(), size: 10, total: every.length, label: "Search conditions", matching };
  return chartGrid(`${name} over time`, panel, options, { keyed: false, notes: () => [band] }).node;
}

// Samples with no time have no order, so they are a table, with the largest change first.
function stateTable(name, { activity, lower, upper, mrna }) {
  const rows = [...DATA.states].sort((a, b) => Math.abs(activity[b]) - Math.abs(activity[a]));
  const table = { names: ["sample", "activity", "lower", "upper", "own_mRNA"], role: "",
    columns: [DATA.conditions, activity, lower, upper, mrna] };
  return html("div", { id: "states" }, tableView(`The activity of ${name}`, table, rows, { brief: true, hidden: new Set(ONE_CONDITION ? ["sample"] : []) }),
    note("Lower and upper are the activity's 95% interval."));
}

function described(regulator) {
  const [targets, score, q, direction, others] = ["targets", "score", "q_value", "peak_direction", "confused_with"]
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
  return html("div", { id: `own-${table.role}` }, html("h3", {}, `${title}: ${counted(rows.length)}`),
    rows.length ? tableView(`${name}: ${title}`, table, rows, { brief: true, hidden: NOT_IN_PANEL }) : "");
}

function showPanel() {
  const [about, charts, tables] = [html("p", { id: "gene-note" }), html("div"), html("div")];
  const controls = conditionControls(COURSE_NAMES, "gene");
  byId("gene-panel").append(about, controls, charts, tables);
  let name, own;
  const drawCharts = () => redraw(charts, own && DATA.courses.length ? courseCharts(bothNames(name), own) : "");
  address.follow(CONDITION_KEYS, drawCharts);
  const first = Math.max(0, column(REGULATORS, "q_value").findIndex((q) => q !== null && q <= DATA.significant));
  startLookup("regulator", DATA.genes, first, (regulator) => {
    name = DATA.genes[regulator];
    const row = DATA.scored.indexOf(name);
    own = row >= 0 && Object.fromEntries(["activity", "lower", "upper", "mrna"].map((part) => [part, DATA[part][row]]));
    about.textContent = name === undefined ? "" : described(regulator);
    controls.hidden = !own;
    drawCharts();
    tables.replaceChildren(own && DATA.states.length ? stateTable(name, own) : "",
      own && !own.mrna.some(Number.isFinite) ? note("Its own mRNA is not in the data.") : "",
      html("div", { class: "beside" }, ownRows("Its targets", PRIOR, name), ownRows(DATA.proposed, PROPOSALS, name)));
  });
}

linkShapes(byId("heat-map"), "regulator-");
showPanel();
