// Which rows of a table match. Its filters follow from the names of its columns.
const NAME_COLUMNS = ["regulator", "target", "gene"];
const CHOICE_COLUMNS = ["verdict", "association", "direction", "kind", "type", "condition"];
const DETERMINED = "determined", DETERMINED_VERDICTS = ["activates", "represses", "acts", "no effect"];
const MOST_SUGGESTIONS = 30;

const lower = (value) => String(value ?? "").toLowerCase();
const distinct = (values, rows) => [...new Set(rows.map((row) => values[row]))].filter((value) => value !== null && value !== "");
const isChoice = (value, choice) => (choice === DETERMINED ? DETERMINED_VERDICTS.includes(value) : String(value) === choice);

// The names that a text means: a gene's own name before another gene's alias, and either before a mere start.
function namesMeant(names, text, partly) {
  const tests = [(name) => name === text, (name) => lower(name) === lower(text),
    (name) => spellings(name).includes(lower(text)), (name) => spellings(name).some((one) => partly(one, lower(text)))];
  for (const test of tests) {
    const found = names.filter(test);
    if (found.length) return found;
  }
  return [];
}

let suggestionLists = 0;
function nameFilter(values, names) {
  const list = html("datalist", { id: `suggestions-${suggestionLists++}` });
  const control = html("input", { type: "search", list: list.id, size: 9, autocomplete: "off" });
  const test = (text) => {
    const starting = names.filter((name) => spellings(name).some((one) => one.startsWith(lower(text))));
    list.replaceChildren(...starting.slice(0, MOST_SUGGESTIONS).map((value) => html("option", { value })));
    const meant = new Set(namesMeant(starting, text, () => true));
    return (row) => !text || meant.has(values[row]);
  };
  return { control, list, test };
}

function choiceFilter(values, choices, key) {
  const options = [...(key === "verdict" && choices.includes("undetermined") ? [DETERMINED] : []), ...choices.map(String).sort()];
  const control = html("select", {}, html("option", { value: "" }, "any"), ...options.map((value) => html("option", { value }, value)));
  return { control, test: (choice) => (row) => !choice || isChoice(values[row], choice) };
}

// A column with one value has nothing to filter, except that a reader will still ask for a verdict.
function filtersOf(table, rows) {
  return [...NAME_COLUMNS, ...CHOICE_COLUMNS].filter((key) => table.names.includes(key)).flatMap((key) => {
    const values = column(table, key), choices = distinct(values, rows);
    if (choices.length < (key === "verdict" ? 1 : 2)) return [];
    const filter = (NAME_COLUMNS.includes(key) ? nameFilter : choiceFilter)(values, choices, key);
    return [{ key, label: key[0].toUpperCase() + key.slice(1), ...filter }];
  });
}

// A word that is a verdict or a gene's whole name means just that. Any other is the start of a word in the row.
function wordTest(table, rows, word) {
  const verdicts = column(table, "verdict");
  if (verdicts && [DETERMINED, "undetermined", ...distinct(verdicts, rows)].includes(word)) {
    return (row) => isChoice(verdicts[row], word);
  }
  const named = NAME_COLUMNS.map((name) => column(table, name)).filter(Boolean);
  const meant = new Set(namesMeant(named.flatMap((values) => distinct(values, rows)), word, () => false));
  if (meant.size) return (row) => named.some((values) => meant.has(values[row]));
  const start = new RegExp(`(?<![\\p{L}\\p{N}])${word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}`, "u");
  const texts = table.columns.filter((values) => !isNumeric(values));
  const searched = texts.length ? texts : table.columns;
  return (row) => searched.some((values) => spellings(values[row]).some((text) => start.test(text)));
}

function matchingRows(table, rows, query, filters, view) {
  const words = DETERMINED_VERDICTS.includes(query) ? [query] : query.match(/\S+/g) ?? [];
  const tests = [...words.map((word) => wordTest(table, rows, word)), ...filters.map(({ key, test }) => test(view.get(key).trim()))];
  return rows.filter((row) => tests.every((test) => test(row)));
}
