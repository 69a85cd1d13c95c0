// What the operator tells the app: the site and the sample, and notes.

function editSample(state) {
  const site = field("Site", state.site),
    sample = field("Sample", state.sample);
  let locating = "located" in state;
  const position = toggle("Record the position", locating, (on) => (locating = on));
  const save = async () => {
    await ask("set_sample", { site: site.input.value, sample: sample.input.value });
    if (locating !== "located" in state) await ask("record_position", { on: locating });
    closeDialog();
    await refresh();
  };
  const scope = element("p", "These go with every spot from now on.");
  openForm("Site and sample", [scope, site, sample, position], button(".main", "Save", save));
}

function answersOf(entry) {
  return entry.answers || [entry.sequence, entry.sequence];
}

function aboutSpots(entries) {
  const [entry] = entries;
  if (entries.length > 1) return element("p", counted(entries.length, "spot"));
  return element("p", ...sourceOf(entry), ` · ${when(timeOf(entry))}`);
}

// Only what the operator changes is sent, so spots that differ in the rest go on differing.
function editSpots(entries) {
  const fields = Object.entries({ site: "Site", sample: "Sample", note: "Note" }).map(
    ([key, title]) => {
      const values = new Set(entries.map((entry) => entry[key] || "")),
        before = values.size === 1 ? [...values][0] : "";
      const node = field(title, before, key === "note" ? 1000 : 100);
      if (values.size > 1) node.input.placeholder = "They differ";
      return { key, before, node };
    },
  );
  const save = async () => {
    const changes = {};
    for (const { key, before, node } of fields) {
      if (node.input.value !== before) changes[key] = node.input.value.trim();
    }
    if (Object.keys(changes).length > 0) {
      await ask("amend", Object.assign(changes, { answers: entries.map(answersOf) }));
    }
    endChoosing();
    closeDialog();
    await refresh();
  };
  const parts = [aboutSpots(entries), ...fields.map(({ node }) => node)];
  openForm("Site, sample and note", parts, button(".main", "Save", save));
}
