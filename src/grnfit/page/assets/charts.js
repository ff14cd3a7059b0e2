// One gene's measurements and curves, as SVG.
const colourOf = (index) => DATA.palette[index % DATA.palette.length];

function ticks(low, high, most) {
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (power * factor) <= most);
  const first = Math.ceil(low / step);
  return upTo(Math.floor(high / step + 1e-9) - first + 1).map((at) => Number(((first + at) * step).toPrecision(8)));
}

// A flat gene should look flat: levels are shown from zero, and logarithms over at least a doubling.
function valueRange(values) {
  const finite = values.filter(Number.isFinite);
  let [low, high] = [Math.min, Math.max].map((pick) => finite.reduce((a, b) => pick(a, b), finite[0] ?? 0));
  const middle = DATA.scale === "log2 ratio" ? 0 : (low + high) / 2;
  if (DATA.scale.includes("log2")) [low, high] = [Math.min(low, middle - 0.5), Math.max(high, middle + 0.5)];
  else low = Math.min(low, 0);
  const margin = 0.05 * (high - low) || 1;
  return [low - margin, high + margin];
}

function axes([width, height], xRange, yRange, xLabel, yLabel) {
  const tick = (value) => (value && (Math.abs(value) >= 1e5 || Math.abs(value) < 1e-3) ? value.toExponential() : `${value}`);
  const rows = ticks(...yRange, 5);
  const left = 24 + 6.5 * Math.max(3, ...rows.map((value) => tick(value).length)), bottom = height - 34;
  const x = (value) => left + ((value - xRange[0]) / (xRange[1] - xRange[0])) * (width - left - 16);
  const y = (value) => bottom - ((value - yRange[0]) / (yRange[1] - yRange[0])) * (bottom - 8);
  const text = (content, at) => svg("text", { "text-anchor": "middle", ...at }, content);
  const node = svg("svg", { class: "chart", width, height, viewBox: `0 0 ${width} ${height}`, role: "img" },
    ...rows.flatMap((value) => [
      svg("path", { d: `M${left} ${y(value)}H${x(xRange[1])}`, stroke: value ? "#eceff2" : "#c4cad0" }),
      text(tick(value), { x: left - 5, y: y(value) + 4, "text-anchor": "end" })]),
    ...ticks(...xRange, width > 300 ? 6 : 4).map((value) => text(tick(value), { x: x(value), y: bottom + 14 })),
    svg("path", { d: `M${left} 8V${bottom}H${x(xRange[1])}`, stroke: "#59636e", fill: "none" }),
    text(xLabel, { x: (left + width) / 2, y: height - 5 }),
    text(yLabel, { transform: `translate(11 ${bottom / 2}) rotate(-90)` }));
  return { node, x, y };
}

// Shape as well as colour tells conditions apart.
function marker(index, x, y) {
  const shapes = ["m-2.6 0a2.6 2.6 0 1 0 0-.01z", "m-2.3-2.3h4.6v4.6h-4.6z", "m0-3.2l3 5.5h-6z",
    "m0-3.3l3.3 3.3-3.3 3.3-3.3-3.3z", "m0 3.2l3-5.5h-6z"];
  return svg("path", { class: "point", d: `M${x} ${y}${shapes[index % 5]}`, fill: colourOf(index), opacity: 0.65 });
}

// `only` is one condition's index, or -1 for all. Many bands would hide each other, so then the first has one.
function courseChart(gene, size, only) {
  const courses = DATA.courses.map((course, index) => ({ ...course, index }))
    .filter((course) => (only < 0 || course.index === only) && !course.deleted.includes(gene));
  if (!courses.length) return html("p", { class: "note" }, "Deleted in this strain.");
  const banded = courses.slice(0, courses.length > 3 ? 1 : 3).filter((course) => course.lower);
  const values = [...courses.flatMap((course) => [course.measured[gene], course.value[gene]]),
    ...banded.flatMap((course) => [course.lower[gene], course.upper[gene]])].flat();
  const end = Math.max(...courses.map((course) => course.times.at(-1))) || 1;
  const { node, x, y } = axes(size, [-0.03 * end, 1.02 * end], valueRange(values), DATA.time, DATA.scale);
  const points = (times, row) => times.flatMap((time, at) => (row[at] === null ? [] : [[x(time), y(row[at])]]));
  for (const { times, lower, upper, index } of banded) {
    const outline = [...points(times, lower[gene]), ...points(times, upper[gene]).reverse()];
    node.append(svg("polygon", { class: "band", points: outline.join(" "), fill: colourOf(index), opacity: 0.15 }));
  }
  for (const { times, value, sampled, measured, index } of courses.reverse()) {
    node.append(...points(sampled, measured[gene]).map((place) => marker(index, ...place)),
      svg("polyline", { points: points(times, value[gene]).join(" "), fill: "none", stroke: colourOf(index), "stroke-width": 1.8 }));
  }
  return node;
}

function steadyChart(gene, size) {
  const { measured, fitted, mutant } = DATA.steady;
  const samples = upTo(mutant.length).filter((at) => measured[gene][at] !== null && fitted[gene][at] !== null);
  if (!samples.length) return html("p", { class: "note" }, "No steady state to compare.");
  const range = valueRange([...measured[gene], ...fitted[gene]]);
  const { node, x, y } = axes(size, range, range, "fitted steady state", `measured (${DATA.scale})`);
  node.append(svg("path", { d: `M${x(range[0])} ${y(range[0])}L${x(range[1])} ${y(range[1])}`, stroke: "#8A8A8A" }),
    ...samples.map((at) => marker(Number(mutant[at]), x(fitted[gene][at]), y(measured[gene][at]))));
  return node;
}

function legend(names, only = -1) {
  const key = (name, index) => html("span", {},
    svg("svg", { width: 14, height: 14, viewBox: "-4 -4.5 8 8" }, marker(index, 0, 0)), " ", name);
  return html("div", { class: "legend note" }, ...names.map(key).filter((_, index) => only < 0 || index === only));
}
