// The figures that came drawn: never too small to read, and each with its buttons to save it.
function drawnIn(picture) {
  if (picture instanceof SVGElement) return picture;
  const bytes = Uint8Array.from(atob(picture.src.split(",")[1]), (letter) => letter.charCodeAt(0));
  return new DOMParser().parseFromString(new TextDecoder().decode(bytes), "image/svg+xml").documentElement;
}

// A copy of the rows' names stands over the left edge while the picture is scrolled. Each name ends at its x.
function keepRowNames(picture, node, frame) {
  const names = [...node.querySelectorAll("[id^=regulator-] text")];
  if (!names.length) return;
  const [xs, ys] = ["x", "y"].map((side) => names.map((name) => Number(name.getAttribute(side))));
  const width = Math.max(...xs) + 3, pitch = Math.abs(ys[1] - ys[0]) || 14;
  const copies = names.map((name) =>
    filled(name.cloneNode(true), { onclick: () => name.dispatchEvent(new Event("click", { bubbles: true })) }, []));
  const strip = svg("svg", { class: "row-names", viewBox: `0 0 ${width} ${node.viewBox.baseVal.height}`, "aria-hidden": true },
    svg("rect", { y: Math.min(...ys) - pitch / 2 - 4, width, height: pitch * ys.length + 2, fill: "white" }), ...copies);
  frame.box.onscroll = () => {
    const [drawn, around] = [picture, frame.node].map((one) => one.getBoundingClientRect());
    strip.style.cssText = `top: ${drawn.top - around.top}px; height: ${drawn.height}px`;
    frame.box.scrollLeft ? frame.node.append(strip) : strip.remove();
  };
}

// A saved figure takes its caption along, less what only the page can do, and then what a script has changed in it.
function captionOf(holder) {
  const paragraphs = [...holder.parentNode.querySelectorAll(":scope > p, :scope > figcaption")];
  return [...paragraphs.map((one) => one.textContent.replace(/(?<=^|\. )(Choose|Click) [^.]*\./g, "")), holder.dataset.state ?? ""];
}

function showFigures() {
  for (const holder of document.querySelectorAll(".figure")) {
    const picture = holder.firstElementChild, node = drawnIn(picture), title = holder.dataset.title;
    const frame = sideways("figure", picture), figure = () => ({ title, panels: [{ node }], notes: captionOf(holder) });
    picture.style.setProperty("--natural", `${node.width.baseVal.value}px`);
    holder.append(frame.node, html("div", { class: "controls" }, figureButtons(figure)));
    keepRowNames(picture, node, frame);
    if (holder.id === "network") frame.box.scrollLeft = (frame.box.scrollWidth - frame.box.clientWidth) / 2;
  }
  for (const holder of document.querySelectorAll(".leading")) holder.append(sideways("table", holder.firstElementChild).node);
}
