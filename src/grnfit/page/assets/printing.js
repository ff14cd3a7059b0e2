// On paper nothing can be unfolded, turned or scrolled, so the page does that first, and undoes it after.
const PAPER_WIDTH = 690; // pixels between the margins of A4
const LARGEST_TABLE_SCALE = 0.8, LEAST_TABLE_SCALE = 0.56; // the least gives letters of 6 points
let printing = false, unfolded = [];

function setPrinting(now) {
  if (printing === now) return;
  printing = now;
  if (now) unfolded = [...document.querySelectorAll("details:not([open])")];
  for (const details of unfolded) details.open = now;
  for (const list of document.querySelectorAll(".paged")) list.dispatchEvent(new Event("refresh"));
  if (now) document.querySelectorAll("table").forEach(fitToPaper);
}

// The table is drawn anew after printing. That of the edges is never cut, since a weight needs its interval.
function keepFirstColumns(table) {
  const headings = [...table.rows[0].cells], room = PAPER_WIDTH / LARGEST_TABLE_SCALE;
  const kept = Math.max(2, headings.filter((cell) => cell.offsetLeft + cell.offsetWidth <= room).length);
  for (const row of table.rows) row.replaceChildren(...[...row.cells].slice(0, kept));
  table.createCaption().append(`The first ${kept} of ${counted(headings.length)} columns. The CSV file has them all.`);
}

function fitToPaper(table) {
  table.style.width = "min-content";
  if (table.matches(".paged table:not(.edges)") && table.offsetWidth * LEAST_TABLE_SCALE > PAPER_WIDTH) keepFirstColumns(table);
  table.style.setProperty("--scale", Math.min(LARGEST_TABLE_SCALE, PAPER_WIDTH / table.offsetWidth));
  table.style.width = "";
}

addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
