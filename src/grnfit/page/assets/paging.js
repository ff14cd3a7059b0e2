// A long list, shown a page at a time, with its search box and filters.
const FEWEST_SEARCHED = 6;

// `matching(query)` gives the items, and `draw(items)` a page of them. `most` can be shown, and `printed`
// are printed. A filter is { key, label, control }, and `keys` are any others that the items depend on.
function paged({ view, size, most, printed, total, label, matching, draw, filters = [], keys = [], what = "table" }) {
  let items = [];
  const search = { key: "search", label, control: html("input", { type: "search", placeholder: label }) };
  const fields = [search, ...filters];
  for (const { key, label, control } of fields) {
    filled(control, { "aria-label": label, oninput: () => view.set({ [key]: control.value, page: "" }) }, []);
  }
  const pages = () => Math.max(1, Math.ceil(items.length / size));
  const within = (page) => Math.max(1, Math.min(page, pages()));
  const page = () => within(parseInt(view.get("page"), 10) || 1);
  const whole = () => view.get("page") === "all" && items.length <= most;
  const turn = (step) => () => view.set({ page: within(page() + step) });
  const [back, next] = [button("Previous", turn(-1)), button("Next", turn(1))];
  const all = button("", () => view.set({ page: whole() ? "" : "all" }));
  const place = html("span", { class: "note place", role: "status" }), frame = sideways(what);
  const chosen = () => fields.filter(({ key }) => view.get(key)).map(({ key, label }) => `${label}: ${view.get(key)}`);

  function refresh() {
    for (const { key, control } of fields) if (control.value !== view.get(key)) control.value = view.get(key);
    items = matching(view.get("search").trim().toLowerCase());
    const first = whole() || (printing && items.length <= printed) ? 0 : (page() - 1) * size;
    const shown = items.slice(first, first + (whole() ? most : printing ? printed : size));
    const range = `${counted(first + 1)} to ${counted(first + shown.length)} of ${counted(items.length)}`;
    place.textContent = [shown.length ? range : "No match", ...(printing ? chosen() : [])].join(". ");
    // A button that is really disabled would drop the keyboard's focus.
    back.setAttribute("aria-disabled", page() === 1);
    next.setAttribute("aria-disabled", page() === pages());
    back.hidden = next.hidden = pages() === 1 || whole();
    all.hidden = pages() === 1 || items.length > most;
    all.textContent = whole() ? "Show pages" : "Show all";
    redraw(frame.box, draw(shown));
  }
  view.follow([...fields.map(({ key }) => key), "page", ...keys], refresh);
  const labelled = filters.map(({ label, control, list }) => html("span", { class: "filter" }, html("span", { "aria-hidden": true }, label), control, list ?? ""));
  const controls = html("div", { class: "controls" }, search.control, ...labelled, back, next, all, place);
  const node = html("div", { class: "paged" }, total >= FEWEST_SEARCHED || chosen().length ? controls : "", frame.node);
  node.addEventListener("refresh", refresh);
  return { node, refresh, chosen, items: () => items };
}
