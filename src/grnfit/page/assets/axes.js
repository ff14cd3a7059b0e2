// A chart's axes, and the value of the point under the pointer or the keyboard.
const NEAR = 14; // pixels, within which the pointer picks a point
const tidy = (value) => Number(value.toPrecision(8));
const tickLabel = (value) => (value && (Math.abs(value) >= 1e5 || Math.abs(value) < 1e-3) ? value.toExponential() : `${value}`);

// Round values: as many as fit in `most` steps, and at least three.
function ticks(low, high, most) {
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const every = (step) => {
    const first = Math.ceil(low / step - 1e-9);
    return upTo(Math.floor(high / step + 1e-9) - first + 1).map((at) => tidy((first + at) * step));
  };
  const choices = [10, 5, 2.5, 2, 1].map((factor) => every(power * factor));
  return choices.find((found, at) => found.length >= 3 && !(choices[at + 1]?.length <= most + 1));
}

function logTicks(low, high, most) {
  if (high < 6 * low) return ticks(low, high, most - 1); // too short a stretch for powers of ten
  const first = Math.floor(Math.log10(low)), powers = upTo(Math.ceil(Math.log10(high)) - first + 1).map((at) => 10 ** (first + at));
  const choices = [[1, 1.5, 2, 3, 4, 5, 7], [1, 2, 5], [1, 3], [1]].map((factors) =>
    powers.flatMap((power) => factors.map((factor) => tidy(power * factor))).filter((value) => low <= value && value <= high));
  const decades = choices.at(-1), step = Math.ceil(decades.length / (most + 1));
  return choices.find((found) => found.length <= most + 1) ?? decades.filter((_, at) => at % step === 0);
}

// An axis is { low, high, label, log, zero }. A log axis with `zero` has a place of its own, below `low`, for
// values that have no logarithm. What lies outside an axis is drawn at its end.
function placing({ low, high, log, zero }, start, end, most) {
  const along = log ? Math.log : (value) => value, from = zero ? start + 14 * Math.sign(end - start) : start;
  const place = (value) => {
    const share = log && value <= 0 ? -Infinity : (along(value) - along(low)) / (along(high) - along(low));
    return Math.round(100 * Math.max(Math.min(start, end), Math.min(Math.max(start, end), from + share * (end - from)))) / 100;
  };
  const marks = (log ? logTicks : ticks)(low, high, most).map((value) => [value, tickLabel(value)]);
  return { place, marks: zero ? [[0, zero], ...marks] : marks };
}

function axes([width, height], across, up) {
  const bottom = height - 36, right = width - 14, { place: y, marks: rows } = placing(up, bottom, 8, height > 200 ? 8 : 6);
  const left = 24 + 6.5 * Math.max(3, ...rows.map(([, label]) => label.length));
  const room = across.log ? 45 : 10 + 7 * Math.max(3, tickLabel(Math.round(across.high)).length + (across.high < 10 ? 3 : 0));
  const { place: x, marks: columns } = placing(across, left, right, Math.max(3, Math.floor((right - left) / room)));
  const text = (content, at) => svg("text", { "text-anchor": "middle", ...at }, content);
  const node = drawing(width, height, { class: "chart", role: "img", "aria-label": `${up.label} against ${across.label}` },
    ...rows.flatMap(([value, label]) => [
      svg("path", { d: `M${left} ${y(value)}H${right}`, stroke: value ? "#eceff2" : "#c4cad0" }),
      text(label, { class: "y-tick", x: left - 5, y: y(value) + 4, "text-anchor": "end" })]),
    ...columns.flatMap(([value, label]) => [
      svg("path", { d: `M${x(value)} ${bottom}v4`, stroke: SOFT }), text(label, { class: "x-tick", x: x(value), y: bottom + 16 })]),
    svg("path", { d: `M${left} 8V${bottom}H${right}`, stroke: SOFT, fill: "none" }),
    text(across.label, { x: (left + right) / 2, y: height - 5 }),
    text(up.label, { transform: `translate(11 ${Math.max(bottom / 2, height / 2 - 10)}) rotate(-90)` }));
  return { node, x, y };
}

const tip = html("div", { id: "tip", role: "status", hidden: "" });
document.body.append(tip);

// `points` are { x, y, text }, in the order in which the arrow keys visit them.
function showValues(node, points, keyboard) {
  let current = -1;
  const onScreen = ({ x, y }) => new DOMPoint(x, y).matrixTransform(node.getScreenCTM());
  const show = (index) => {
    current = index;
    tip.hidden = index < 0;
    if (tip.hidden) return;
    tip.textContent = points[index].text;
    const { x, y } = onScreen(points[index]), room = document.documentElement.clientWidth - tip.offsetWidth;
    const left = Math.max(0, Math.min(x - tip.offsetWidth / 2, room));
    tip.style.cssText = `left: ${scrollX + left}px; top: ${scrollY + y - tip.offsetHeight - 9}px; --at: ${x - left}px`;
  };
  node.onpointermove = node.onclick = ({ clientX, clientY }) => {
    const distances = points.map(onScreen).map(({ x, y }) => Math.hypot(x - clientX, y - clientY));
    show(distances.reduce((best, distance, at) => (distance < (distances[best] ?? NEAR) ? at : best), -1));
  };
  node.onmouseleave = () => show(-1);
  if (!keyboard || !points.length) return;
  filled(node, { tabindex: 0, "aria-description": "The left and right arrow keys read the points." }, []);
  node.addEventListener("blur", () => show(-1));
  node.onkeydown = (event) => {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    show(Math.max(0, Math.min(current + step, points.length - 1)));
  };
}
addEventListener("popstate", () => { tip.hidden = true; });
