// The Answer tab: what is being shot, the instrument's state, and the newest spot.

const SUMMARY_ROWS = 50;

// One row, so that the answer begins high on the screen.
function sourceButtons(state) {
  const stop = () =>
    confirmFirst("Stop watching?", "Its answers stay in the history.", "Stop", order("unwatch"));
  const watching = state.folder
    ? button("", "Stop watching", stop)
    : button("", "Watch folder", order("choose_folder"));
  const open = button(".main", "Open files", order("choose_files"));
  return element("div.pair.tools", open, watching, !state.gathering && sampleButton(state));
}

function sampleButton(state) {
  const { site, sample } = state,
    lines = site || sample ? [named(site), named(sample)] : "Set site and sample";
  const node = button(".sample", lines, () => editSample(state));
  if (site || sample) node.setAttribute("aria-label", `Now shooting: ${site} ${sample}`);
  return node;
}

function sourceLines({ folder, located }) {
  if (folder && folder.problem) return [warning("Watched folder", folder.problem)];
  const parts = [];
  if (folder) {
    const waiting = folder.waiting > 0 && `: ${counted(folder.waiting, "file")} waiting`;
    const ignored = folder.ignored > 0 && ` (${counted(folder.ignored, "other item")} ignored)`;
    parts.push("Watching ", named(folder.name), waiting, ignored, ". ");
  }
  if (located !== undefined) parts.push(located ? "With position." : "No position yet.");
  return parts.length > 0 ? [element("p.small", ...parts)] : [];
}

// However many files are unusable, they take one button's room. `refused` is of `range` in the log.
function unusableButton(refused, range, folder) {
  const count = refused + (folder ? folder.faulty : 0);
  const show = async () => {
    const entries = refused > 0 ? await pagedLog(range, range.before || 0, Infinity) : [];
    const boxes = [
      ...entries
        .filter((entry) => entry.error)
        .map(({ source, error }) => faultWarning(named(source), error)),
      ...(folder ? folder.faults : []).map(({ source, error }) =>
        faultWarning([named(source), " is unfinished or unusable"], error),
      ),
    ];
    const rest = count > boxes.length && element("p", `And ${count - boxes.length} more.`);
    openDialog("Not answered", [...boxes, rest], button(".main", "OK", closeDialog));
  };
  return count > 0 && button(".row.flagged.bold", `${counted(count, "file")} not answered ›`, show);
}

// What holds for the next shot too. One that the spot below gives as its own is not said twice.
function instrumentWarnings(status, said) {
  if (!status) return [];
  return [
    status.alarm.suspected && !said.includes("drifting") && driftWarning(status),
    status.held && warning("Adaptation is paused", "Resume it under Instrument."),
    status.check_failed && !said.includes("check-failed") && warningFor("check-failed"),
  ];
}

async function summary(state, range, { spots, refused, warned, materials }) {
  const { files, left } = state.opened,
    listed = (more) => log(Object.assign({ answered: true, limit: SUMMARY_ROWS }, range, more));
  const flagged = await listed({ warned: true }),
    clear = (await listed()).filter((entry) => reasonsOf(newest(entry)).length === 0);
  const rows = [...flagged, ...clear],
    commonest = Object.entries(materials).sort((one, other) => other[1] - one[1]);
  const together = async () => chooseSpots(await pagedLog(range, range.before, Infinity));
  return [
    ...instrumentWarnings(state.status, []),
    element("h2", `${counted(files, "file")}, ${counted(spots, "spot")}`),
    left > 0 && element("p", `${counted(left, "file")} to go…`),
    commonest.length > 0 &&
      element(
        "p.large",
        ...[].concat(
          ...commonest.map(([label, n], i) => [i > 0 && ", ", `${n}\xa0×\xa0`, named(label)]),
        ),
      ),
    warned > 0 && warning(`${counted(warned, "spot")} with a warning`),
    unusableButton(refused, range, state.folder),
    ...rows.map((entry) => spotRow(entry, openSpot)),
    rows.length < spots && element("p", "History has the rest."),
    spots > 1 && left === 0 && button("", "Label or correct these together", together),
  ];
}

async function newestAnswers(state) {
  const { latest, opened, folder } = state;
  if (latest && latest.id > opened.after && latest.id <= opened.through) {
    const range = { spots: true, after: opened.after, before: opened.through + 1 },
      counts = await countSpots(range);
    if (counts.spots + counts.refused + opened.left > 1) return summary(state, range, counts);
  }
  const [answered] =
    latest && latest.error
      ? await log({ spots: true, answered: true, before: 0, limit: 1 })
      : [latest];
  const since = { spots: true, after: answered ? answered.id : 0 },
    refused = latest && latest.error ? (await countSpots(since)).refused : 0;
  const unusable = unusableButton(refused, since, folder);
  if (!answered) {
    const invitation =
      "Open a spectrum, share one with this app, or watch the folder that the instrument writes to.";
    const empty = state.status ? [element("h2", "No answers yet"), element("p", invitation)] : [];
    return [...instrumentWarnings(state.status, []), unusable, ...empty];
  }
  const stale =
    refused > 0 && element("p.small", "The last answer, of ", ...sourceOf(answered), ":");
  const others = instrumentWarnings(state.status, reasonsOf(newest(answered)));
  return [unusable, stale, ...(await spotView(answered, state, others))];
}

const answerTab = {
  key: (state) => [
    [newestId(state), state.status && [state.status.alarm, state.status.under_way], state.model],
    [state.folder, state.opened, state.gathering, state.site, state.sample, state.located],
    state.analytes,
  ],
  draw: async (state) => [
    sourceButtons(state),
    ...sourceLines(state),
    ...(state.gathering
      ? [...gatheringView(state), unusableButton(0, {}, state.folder)]
      : await newestAnswers(state)),
  ],
};
