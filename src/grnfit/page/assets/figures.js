// The figures that came drawn: never too small to read, and each with its buttons to save it.
function drawnIn(picture) {
  if (picture instanceof SVGElement) return picture;
  const bytes = Uint8Array.from(atob(picture.src.split(",")[1]), (letter) => letter.charCodeAt(0));
  return new DOMParser().parseFromString(new TextDecoder().decode(bytes), "image/svg+xml").documentElement;
}

function showFigures() {
  for (const holder of document.querySelectorAll(".figure")) {
    const picture = holder.firstElementChild, node = drawnIn(picture), title = holder.dataset.title;
    const frame = sideways("figure", picture);
    picture.style.setProperty("--natural", `${node.width.baseVal.value}px`);
    holder.append(frame.node, html("div", { class: "controls" }, figureButtons(() => ({ title, panels: [{ node }] }))));
    if (holder.id === "network") frame.box.scrollLeft = (frame.box.scrollWidth - frame.box.clientWidth) / 2;
  }
}
