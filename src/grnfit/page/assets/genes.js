// Choosing a gene, and the grid of all genes' curves.
const EDGES = DATA.tables.find((table) => table.role === "edges");
const POSITION = new Map(DATA.genes.map((name, index) => [name, index]));
const COURSE_NAMES = DATA.courses.map((course) => course.name), STEADY_NAMES = ["no deletion", "knockouts"];
const byId = (id) => document.getElementById(id);
const named = (query) => DATA.order.filter((gene) => DATA.genes[gene].toLowerCase().includes(query));

function geneLink(name) {
  if (!POSITION.has(name)) return spelled(name);
  const onclick = () => { choose(POSITION.get(name)); byId("gene").scrollIntoView({ block: "nearest" }); };
  return html("button", { class: "gene", onclick }, name);
}

function conditionMenu(chosen, onchoice) {
  if (DATA.courses.length < 2) return "";
  const options = ["All conditions", ...COURSE_NAMES].map((name) => html("option", {}, name));
  const menu = html("select", { "aria-label": "Condition", onchange: () => onchoice(menu.selectedIndex - 1) }, ...options);
  menu.selectedIndex = chosen + 1;
  return menu;
}

function showGene(gene, only = -1) {
  const name = DATA.genes[gene], size = [420, 280];
  const ends = EDGES ? ["target", "regulator"].map((end) => column(EDGES, end)) : [[], []];
  const edges = (title, names) => {
    const rows = upTo(names.length).filter((row) => names[row] === name);
    return [html("h3", {}, `${title}: ${counted(rows.length)}`), rows.length ? tableView(EDGES, rows, 10, true) : ""];
  };
  const charts = html("div", {}, html("h3", { id: "gene-name" }, name));
  if (DATA.notes[gene]) charts.append(html("p", { id: "gene-note", class: "note" }, DATA.notes[gene]));
  if (DATA.courses.length) {
    charts.append(conditionMenu(only, (index) => showGene(gene, index)), courseChart(gene, size, only), legend(COURSE_NAMES, only));
  }
  if (DATA.steady) charts.append(steadyChart(gene, size), legend(STEADY_NAMES));
  byId("gene-panel").replaceChildren(html("div", { class: "beside" }, charts,
    html("div", {}, ...edges("Its regulators", ends[0]), ...edges("Its targets", ends[1]))));
}

// In the picture, the other genes' edges fade. With no gene, or one that is not drawn, none does.
function highlight(gene) {
  const node = byId(`node-${gene}`);
  document.querySelector("#network .chosen")?.classList.remove("chosen");
  node?.classList.add("chosen");
  for (const edge of document.querySelectorAll("#network [id^=edge-]")) {
    const at = edge.id.slice("edge-".length);
    edge.classList.toggle("faded", Boolean(node) && DATA.ends.every((genes) => genes[at] !== gene));
  }
}

function choose(gene) {
  byId("gene-message").textContent = "";
  showGene(gene);
  highlight(gene);
}

function lookUp(event) {
  const typed = event.target.value.trim(), query = typed.toLowerCase(), found = named(query);
  const exact = POSITION.get(typed) ?? found.find((gene) => DATA.genes[gene].toLowerCase() === query);
  byId("gene-names").replaceChildren(...found.slice(0, 30).map((gene) => html("option", { value: DATA.genes[gene] })));
  if (exact !== undefined || found.length === 1) choose(exact ?? found[0]);
  else if (!query) byId("gene-message").textContent = "";
  else byId("gene-message").textContent = found.length ? `${counted(found.length)} genes match.` : "No gene has this name.";
}

function panels(chart) {
  const marks = (gene) => (DATA.marks[gene].length ? html("div", { class: "note mark" }, DATA.marks[gene].join(", ")) : "");
  const panel = (gene) =>
    html("figure", {}, html("figcaption", {}, geneLink(DATA.genes[gene])), chart(gene, [222, 175]), marks(gene));
  return paged(25, "Search genes", named, (genes) => html("div", { class: "panels" }, ...genes.map(panel)));
}

function showCurves() {
  if (DATA.courses.length) {
    let only = -1;
    const grid = panels((gene, size) => courseChart(gene, size, only)), key = html("div", {}, legend(COURSE_NAMES));
    const menu = conditionMenu(only, (index) => {
      only = index;
      key.replaceChildren(legend(COURSE_NAMES, only));
      grid.restart();
    });
    byId("curves").append(menu, key, grid.node);
  }
  if (DATA.steady) byId("curves").append(html("h3", {}, "Steady states"), legend(STEADY_NAMES), panels(steadyChart).node);
}

for (const node of document.querySelectorAll("#network [id^=node-]")) {
  node.prepend(svg("title", {}, DATA.genes[node.id.slice("node-".length)]));
}
byId("network").onclick = (event) => {
  const node = event.target.closest("[id^=node-]");
  if (!node) return highlight(-1);
  choose(Number(node.id.slice("node-".length)));
  byId("gene").scrollIntoView({ block: "nearest", behavior: "smooth" });
};
byId("gene-search").oninput = lookUp;
showGene(DATA.order[0]);
showCurves();
