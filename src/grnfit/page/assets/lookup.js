// Choosing a gene or a regulator: by any of its names, from a table, or in the picture.
const POSITION = new Map((DATA.genes ?? []).map((name, index) => [name, index]));
let opener; // what the keyboard goes back to

function geneLink(name) {
  if (!POSITION.has(name)) return spelled(name);
  return button(name, (event) => openGene(name, event.currentTarget), { class: "gene", title: bothNames(name) });
}

function openGene(name, from) {
  if (!byId("gene").contains(from)) opener = from;
  address.set({ gene: name, at: "gene" });
  byId("gene-back").hidden = !opener?.isConnected;
  byId("gene-name").focus({ preventScroll: true });
  byId("gene").scrollIntoView({ block: byId("gene").offsetHeight < innerHeight ? "nearest" : "start" });
}

// The shapes with the ids `prefix` + position open their genes, by pointer or by keyboard.
function linkShapes(picture, prefix) {
  for (const shape of picture.querySelectorAll(`[id^=${prefix}]`)) {
    const name = DATA.genes[shape.id.slice(prefix.length)], onclick = () => openGene(name, shape);
    const onkeydown = (event) => {
      if (!["Enter", " "].includes(event.key)) return;
      event.preventDefault();
      onclick();
    };
    filled(shape, { tabindex: 0, role: "button", onclick, onkeydown }, []).prepend(svg("title", {}, bothNames(name)));
  }
}

function lookupMessage(noun, text, found) {
  if (!found.length) return [`No ${noun} has this name.`];
  if (found.length === 1) {
    return spellings(found[0]).includes(lower(text)) ? [] : [`No ${noun} has just this name. This is the only one that contains it.`];
  }
  const choices = found.slice(0, MOST_SUGGESTIONS).map((name) => filled(geneLink(name), {}, [bothNames(name).slice(name.length)]));
  return [`${counted(found.length)} ${noun}s match:`, ...choices.flatMap((choice) => [" ", choice]), found.length > choices.length ? " …" : ""];
}

// `show(position, chosen)` fills the panel, with `first` until one is chosen. Where the name means no gene, or
// several, there is no panel, so that another gene's is not taken for it, and `show` is given no position.
function startLookup(noun, names, first, show) {
  const search = byId("gene-search"), meant = (text) => (text.trim() ? namesMeant(names, text.trim(), (name, part) => name.includes(part)) : []);
  const only = (text) => { const found = meant(text); return found.length === 1 ? found[0] : undefined; };
  let typed; // Back passes over the letters on the way to a name
  search.oninput = () => {
    const before = address.get("gene"), passing = before === typed && [undefined, only(search.value)].includes(only(before));
    typed = search.value;
    address.set({ gene: typed, at: "gene" }, !passing);
  };
  byId("gene-back").onclick = () => opener?.focus();
  byId("gene").onkeydown = (event) => { if (event.key === "Escape" && event.target !== search) opener?.focus(); };
  address.follow(["gene"], () => {
    const text = address.get("gene").trim(), found = meant(text), name = text ? only(text) : DATA.genes[first];
    if (search.value !== address.get("gene")) search.value = address.get("gene");
    byId("gene-message").replaceChildren(...(text ? lookupMessage(noun, text, found) : []));
    byId("gene-panel").hidden = name === undefined;
    byId("gene-name").textContent = name ?? "";
    byId("gene-other-names").textContent = otherNames(name).length ? `Also named ${listed(otherNames(name))}.` : "";
    show(POSITION.get(name), Boolean(text));
  });
}
