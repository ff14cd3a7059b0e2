// Telling conditions apart, and choosing one or a pair. The choice holds for every chart of the page.
// The numbers of colours, shapes and dashes share no factor, so a look is not soon repeated.
const COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#000000", "#7A5230"];
const SHAPES = ["m-2.6 0a2.6 2.6 0 1 0 5.2 0a2.6 2.6 0 1 0-5.2 0z", "m-2.3-2.3h4.6v4.6h-4.6z", "m0-3.2l3 5.5h-6z",
  "m0-3.3l3.3 3.3-3.3 3.3-3.3-3.3z", "m0 3.2l3-5.5h-6z", "m-.8-3.2h1.6v2.4h2.4v1.6h-2.4v2.4h-1.6v-2.4h-2.4v-1.6h2.4z",
  "m-3.2 0l5.5 3v-6z", "m-3-3h6l-6 6h6z"];
const DASHES = ["7 3", "2 2.5", "8 2.5 2 2.5", "4 4", "11 6"]; // only the first curve is solid, so that none hides it
const CONDITION_KEYS = ["condition", "versus", "means"];

const colourOf = (look) => COLOURS[look % COLOURS.length];
const marker = (look, x, y, attributes = {}) =>
  svg("path", { d: `M${x} ${y}${SHAPES[look % SHAPES.length]}`, fill: colourOf(look), ...attributes });
const curve = (look, points) => svg("polyline", { points: points.join(" "), fill: "none", stroke: colourOf(look),
  "stroke-width": 1.8, "stroke-dasharray": look ? DASHES[(look - 1) % DASHES.length] : "none" });

const keysOf = (series, lined = true) => series.map(({ name, look }) =>
  ({ name, look, sign: drawing(30, 14, {}, lined ? curve(look, [[0, 7], [30, 7]]) : "", marker(look, 15, 7, { stroke: colourOf(look) })) }));
const legend = (keys) => html("div", { class: "legend note" },
  ...keys.map(({ sign, name }) => html("span", {}, sign.cloneNode(true), " ", name)));

// The positions of the chosen conditions among these names. None are chosen where all are to be shown.
const chosenConditions = (names) =>
  [...new Set(["condition", "versus"].map((key) => names.indexOf(address.get(key))))].filter((at) => at >= 0);

function conditionControls(names, at, replicated = false) {
  const menu = (key, label, none) => {
    // To compare is to have two, so the first condition stands in if none is chosen yet.
    const partner = () => key === "versus" && control.value && !address.get("condition")
      && { condition: names.find((name) => name !== control.value) };
    const onchange = () => address.set(
      { [key]: control.value, ...(key === "condition" && !control.value ? { versus: "" } : partner()), at });
    const control = html("select", { "aria-label": label, onchange },
      html("option", { value: "" }, none), ...names.map((value) => html("option", { value }, value)));
    address.follow([key], () => { control.value = names.includes(address.get(key)) ? address.get(key) : ""; });
    return html("span", { class: "filter" }, html("span", { "aria-hidden": true }, label), control);
  };
  const means = html("input", { type: "checkbox", onchange: () => address.set({ means: means.checked && "yes", at }) });
  address.follow(["means"], () => { means.checked = Boolean(address.get("means")); });
  return html("div", { class: "controls" },
    ...(names.length > 1 ? [menu("condition", "Condition", "All conditions"), menu("versus", "Compare with", "None")] : []),
    replicated ? html("label", {}, means, " Means of replicates") : "");
}
