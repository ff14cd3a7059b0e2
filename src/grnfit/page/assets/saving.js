// Taking tables and figures away, as CSV, SVG and PNG.
const PNG_SCALE = 300 / 96, MOST_PIXELS = 16e6; // 300 dots an inch, within what a phone's canvas holds
const FONT = "DejaVu Sans, Arial, sans-serif";
const slug = (title) => title.toLowerCase().match(/[\p{L}\p{N}]+/gu)?.join("-").slice(0, 80) ?? "grnfit";

function download(title, ending, blob) {
  const href = URL.createObjectURL(blob);
  html("a", { href, download: `${slug(title)}.${ending}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// As in grnfit's own CSV files, an apostrophe marks text that a spreadsheet would run as a formula.
function delimited(table, rows, separator) {
  const field = (value) => {
    if (typeof value !== "string" || value === "-inf") return value ?? "";
    const text = value.replace(/^(?=['\s]*[=+\-@])/, "'");
    return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  const lines = [table.names, ...rows.map((row) => table.columns.map((values) => values[row]))];
  return lines.map((line) => `${line.map(field).join(separator)}\n`).join("");
}

// `rows()` gives all that match, in the order shown.
function tableButtons(title, table, rows) {
  const said = html("span", { class: "note", role: "status" });
  const say = (text) => { said.textContent = text; setTimeout(() => said.replaceChildren(), 4000); };
  const save = () => download(title, "csv", new Blob([delimited(table, rows(), ",")], { type: "text/csv" }));
  const copy = () => navigator.clipboard.writeText(delimited(table, rows(), "\t")).then(
    () => say(`Rows copied: ${counted(rows().length)}.`), () => say("The browser did not allow copying. Save the CSV."));
  return html("span", { class: "saving" }, button("Save CSV", save), isSecureContext ? button("Copy", copy) : "", said);
}

const ruler = html("canvas").getContext("2d");
function textWidth(text, size, weight = "normal") {
  ruler.font = `${weight} ${size}px ${FONT}`;
  return ruler.measureText(text).width;
}

function wrapped(text, width, size, weight) {
  const lines = [];
  for (const word of text.match(/\S{1,30}\s*/gu) ?? []) {
    if (lines.length && textWidth(lines.at(-1) + word.trimEnd(), size, weight) <= width) lines.push(lines.pop() + word);
    else lines.push(word);
  }
  return lines;
}

// A figure that stands alone. A panel is { node, caption, remark }, and a key of the legend is { sign, name }.
function sheet({ title, panels, keys = [], notes = [], across = 1 }) {
  const margin = 14, size = (side) => Math.max(...panels.map(({ node }) => node[side].baseVal.value));
  const [pitch, height] = [size("width"), size("height")];
  const keyWidth = ({ name }) => 34 + textWidth(name, 12);
  const width = Math.max(pitch * Math.min(across, panels.length), 360, ...keys.map(keyWidth)), parts = [];
  const place = (node, x, y) => parts.push(svg("g", { transform: `translate(${margin + x} ${y})` }, node));
  const write = (text, x, y, room, size, weight = "normal") => wrapped(text, room, size, weight).reduce((top, line) => {
    place(svg("text", { y: size, "font-size": size, "font-weight": weight, fill: INK }, line), x, top);
    return top + 1.35 * size;
  }, y);
  let y = write(title === document.title ? "" : document.title, 0, write(title, 0, margin, width, 15, "bold"), width, 11) + 8;
  for (let first = 0; first < panels.length; first += across) {
    const row = panels.slice(first, first + across);
    const words = (part, top, size) =>
      Math.max(...row.map((panel, at) => write(panel[part] ?? "", at * pitch + 20, top, pitch - 24, size)));
    y = words("caption", y, 12);
    row.forEach(({ node }, at) => place(node.cloneNode(true), at * pitch, y));
    y = words("remark", y + height, 10) + 8;
  }
  let x = 0;
  for (const key of keys) {
    if (x + keyWidth(key) > width) [x, y] = [0, y + 18];
    place(key.sign, x, y);
    place(svg("text", { y: 11, "font-size": 12, fill: INK }, key.name), x + 34, y);
    x += keyWidth(key) + 14;
  }
  y = notes.reduce((top, text) => write(text, 0, top, width, 11), y + (keys.length ? 22 : 0));
  const whole = drawing(Math.ceil(width + 2 * margin), Math.ceil(y + margin), { "font-family": FONT, fill: "black" },
    svg("title", {}, title), svg("rect", { width: "100%", height: "100%", fill: "white" }), ...parts);
  for (const node of whole.querySelectorAll("[tabindex]")) ["tabindex", "role"].forEach((name) => node.removeAttribute(name));
  return whole;
}

// XML has no way to hold these control characters, and a name may have one.
const svgText = (node) => new XMLSerializer().serializeToString(node).replace(/[\0-\x08\x0b\x0c\x0e-\x1f]/g, " ");

async function pngOf(node) {
  const image = html("img", { src: `data:image/svg+xml,${encodeURIComponent(svgText(node))}` });
  await image.decode();
  const scale = Math.min(PNG_SCALE, Math.sqrt(MOST_PIXELS / (image.width * image.height)));
  const canvas = html("canvas", { width: Math.floor(scale * image.width), height: Math.floor(scale * image.height) });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

// `figure()` gives what `sheet` takes, for the figure as it then stands.
function figureButtons(figure, what = "") {
  const formats = { svg: (node) => new Blob([svgText(node)], { type: "image/svg+xml" }), png: pngOf };
  const save = (ending) => async () => {
    const wanted = figure();
    if (wanted.panels.length) download(wanted.title, ending, await formats[ending](sheet(wanted)));
  };
  return html("span", { class: "saving" }, ...Object.keys(formats).map((ending) =>
    button(`Save ${what}${ending.toUpperCase()}`, save(ending), { "data-place": `${what}${ending}` })));
}
