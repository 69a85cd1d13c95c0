// Contents: as a table for one spot, and in brief for a row of a list.

// What fits in an analyte's own line. The runtime's full wording stands under the table.
const SHORT_MARKS = {
  "below-detection": "not detected",
  "below-quantification": "trace",
  "out-of-range": "outside",
  unreliable: "doubtful",
  inferred: "inferred",
};
const USUAL_ANALYTES = 3;

// "Sr_ppm" is ["Sr", "ppm"].
function analyteOf(name) {
  const parts = /^(.+)[_ ](pp[mb])$/.exec(name);
  return parts ? parts.slice(1) : [name, "wt.%"];
}

// A table's heading says wt.%, so only another unit is named in a row.
function analyteTitle(name) {
  const [substance, unit] = analyteOf(name);
  return element("th", named(substance), unit !== "wt.%" && element("span.unit", ` ${unit}`));
}

// Two digits of `scale`, and no more.
function rounded(value, scale) {
  const places = Math.max(0, Math.min(4, 1 - Math.floor(Math.log10(Math.abs(scale) || 1))));
  return typeof value === "number" ? value.toFixed(places) : "–";
}

function figuresOf({ content, low, high, mark, limit }) {
  // An earlier release stored no limit, and a model may have none.
  if (mark === "below-detection") return { value: limit ? `<${rounded(limit, limit)}` : "n.d." };
  const bounded = typeof low === "number" && typeof high === "number";
  const scale = Math.min(bounded ? high - low : 1, Math.abs(content) || 1);
  const interval = bounded ? `${rounded(low, scale)}–${rounded(high, scale)}` : "none";
  return { value: rounded(content, scale), interval };
}

// Cells whose decimal points stand one above the other.
function alignedCells(values) {
  const split = values.map((value) => /^(.*?)(\.\d+)?$/.exec(value).slice(1));
  const longest = Math.max(...split.map(([, fraction = ""]) => fraction.length));
  return split.map(([whole, fraction]) => {
    const rest = element("span.fraction", fraction);
    rest.style.width = `${Math.max(0, 0.7 * longest - 0.3)}em`;
    return element("td.number", whole, rest);
  });
}

function contentsTable({ level, oxides }) {
  const figures = oxides.map(figuresOf),
    values = alignedCells(figures.map(({ value }) => value));
  const rows = oxides.map(({ name, mark }, k) => {
    const { interval } = figures[k],
      remark = element("td.mark", mark && (SHORT_MARKS[mark] || mark));
    remark.colSpan = interval ? 1 : 2;
    const cells = [analyteTitle(name), values[k], interval && element("td", interval), remark];
    return element(mark ? (interval ? "tr.marked" : "tr.absent") : "tr", ...cells);
  });
  const interval = level ? `${Number((100 * level).toPrecision(4))}% interval` : "Interval";
  const unit = oxides.some(({ name }) => analyteOf(name)[1] === "wt.%") ? "wt.%" : "Content";
  const node = table(["", unit, interval], element("tbody", ...rows));
  node.querySelector("thead th:last-child").colSpan = 2;
  node.className = "contents";
  const marks = [...new Set(oxides.map(({ mark }) => mark))].filter(Boolean);
  const legend = marks.map(
    (mark) => `${SHORT_MARKS[mark] || mark}: ${wordsOf("marks", mark).title}.`,
  );
  return [node, marks.length > 0 && element("p.small", legend.join("\n"))];
}

function chosenAnalytes() {
  const all = state.model ? state.model.oxides : [],
    chosen = all.filter((name) => (state.analytes || []).includes(name));
  return chosen.length > 0 ? chosen : all.slice(0, USUAL_ANALYTES);
}

// A marked content stands in brackets.
function briefContents({ oxides = [] }) {
  const cells = chosenAnalytes().map((name) => {
    const found = oxides.find((each) => each.name === name),
      [substance, unit] = analyteOf(name);
    const { value, interval } = found ? figuresOf(found) : { value: "–" };
    return element(
      "span",
      element("span.unit", named(substance), unit === "wt.%" ? " %" : ` ${unit}`),
      element("b", interval && found.mark ? `(${value})` : value),
    );
  });
  return oxides.length > 0 && element("span.brief", ...cells);
}

function chooseAnalytes() {
  const chosen = new Set(chosenAnalytes());
  const choices = state.model.oxides.map((name) =>
    toggle(named(analyteOf(name)[0]), chosen.has(name), (on) =>
      chosen[on ? "add" : "delete"](name),
    ),
  );
  const save = async () => {
    await ask("choose_analytes", { analytes: [...chosen] });
    closeDialog();
    await refresh();
  };
  const about = element("p", "Each spot's row shows these. A content in brackets has a mark.");
  openForm("Analytes", [about, element("div.grid", ...choices)], button(".main", "Save", save));
}
