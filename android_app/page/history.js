// The History tab: a row for each spot, newest first, under its day.

const PAGE_SPOTS = 50,
  TYPING_MILLISECONDS = 300;
// `oldest` is the id down to which the operator has asked for rows, or 0 for one page.
const listing = { search: "", warned: false, oldest: 0 };
// While several spots are being chosen, they are here by their ids.
let chosenSpots = null;

function narrow(change) {
  Object.assign(listing, change, { oldest: 0 });
  return draw();
}

// Made once, so that the keyboard stays open while the rows beneath change.
const searchBox = element("input");
Object.assign(searchBox, { type: "search", placeholder: "Search", maxLength: 100 });
searchBox.setAttribute("aria-label", "Search the words in the rows");
searchBox.oninput = () => {
  clearTimeout(searchBox.pause);
  const search = searchBox.value.trim();
  searchBox.pause = setTimeout(() => narrow({ search }), TYPING_MILLISECONDS);
};
const filters = element(
  "div.pair.tools",
  searchBox,
  toggle("Warnings only", false, (warned) => narrow({ warned })),
);

async function listedSpots(query) {
  const spots = [];
  for (let before = 0; ;) {
    const page = await pagedLog(query, before, PAGE_SPOTS);
    spots.push(...page);
    if (page.length < PAGE_SPOTS) return { spots, more: false };
    before = page[page.length - 1].id;
    if (!listing.oldest || before <= listing.oldest) return { spots, more: true };
  }
}

function chooseSpots(entries = []) {
  chosenSpots = new Map(entries.map((entry) => [entry.id, entry]));
  return go(TABS.history);
}

function endChoosing() {
  chosenSpots = null;
  drawnKey = null;
}

// It stays at the foot of the list.
function choiceBar(query) {
  const act = (text, action) => {
    const inOrder = () => [...chosenSpots.values()].sort((one, other) => one.id - other.id);
    const node = button(".main", text, () => action(inOrder()));
    node.disabled = chosenSpots.size === 0;
    return node;
  };
  const all = async () => chooseSpots(await pagedLog(query, 0, Infinity));
  const cancel = () => {
    endChoosing();
    return draw();
  };
  return element(
    "div.choice",
    element("p.bold", `${counted(chosenSpots.size, "spot")} chosen`),
    element(
      "div.pair.tools",
      button("", "Cancel", cancel),
      button("", "All", all),
      act("Edit", editSpots),
      classesOf(state).length > 0 && act("Label", chooseLabel),
    ),
  );
}

function historyRow(entry) {
  if (!chosenSpots) return spotRow(entry, openSpot);
  const row = spotRow(entry, () => {
    if (!chosenSpots.delete(entry.id)) chosenSpots.set(entry.id, entry);
    return go(place);
  });
  row.setAttribute("aria-pressed", chosenSpots.has(entry.id));
  return row;
}

function chooseExport() {
  const choice = (what, title, text) =>
    button(".lines", [element("span", title), element("span.small.plain", text)], () => {
      closeDialog();
      return order("choose_export", { what })();
    });
  const list = element(
    "div.list",
    choice("answers", "Spots", "A row for every spot, as History has it now. A table for Excel."),
    choice("shots", "Shots", "A row for every shot, as it was first answered."),
    choice("spectra", "Spectra", "The spectra and your labels, to train the next model on."),
  );
  openForm("Export", [list]);
  disarm(list);
}

function countLine({ spots, warned, refused }) {
  const parts = [
    counted(spots, "spot"),
    warned > 0 && `${warned.toLocaleString("en")} with a warning`,
    refused > 0 && `${counted(refused, "file")} not answered`,
  ];
  return element("p.small.count", parts.filter(Boolean).join(", "));
}

const historyTab = {
  key: (state) => [newestId(state), listing, state.analytes],
  async draw(state) {
    if (!state.latest) return [element("h2", "No answers yet")];
    const query = { spots: true, search: listing.search, warned: listing.warned };
    const { spots, more } = await listedSpots(query),
      counts = await countSpots(query);
    const rows = spots.map((entry, i) => {
      const heading = day(timeOf(entry));
      const first = i === 0 || heading !== day(timeOf(spots[i - 1]));
      return [first && element("h2", heading), historyRow(entry)];
    });
    const older = () => {
      listing.oldest = spots[spots.length - 1].id - 1;
      return draw();
    };
    return [
      element(
        "div.pair.tools",
        button("", "Export", chooseExport),
        state.model.oxides.length > 0 && button("", "Analytes", chooseAnalytes),
        button("", "Choose several", () =>
          chooseSpots(chosenSpots ? [...chosenSpots.values()] : []),
        ),
      ),
      filters,
      countLine(counts),
      ...[].concat(...rows),
      more && button("", "Older", older),
      chosenSpots && choiceBar(query),
    ];
  },
};
