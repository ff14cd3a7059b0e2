// On paper nothing can be unfolded, turned or scrolled, so the page does that first, and undoes it after.
const PAPER_WIDTH = 690, LARGEST_TABLE_SCALE = 0.8; // pixels between the margins of A4
let printing = false, unfolded = [];

function setPrinting(now) {
  if (printing === now) return;
  printing = now;
  if (now) unfolded = [...document.querySelectorAll("details:not([open])")];
  for (const details of unfolded) details.open = now;
  for (const list of document.querySelectorAll(".paged")) list.dispatchEvent(new Event("refresh"));
  if (now) document.querySelectorAll("table").forEach(fitToPaper);
}

function fitToPaper(table) {
  table.style.width = "min-content";
  table.style.setProperty("--scale", Math.min(LARGEST_TABLE_SCALE, PAPER_WIDTH / table.offsetWidth));
  table.style.width = "";
}

addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
