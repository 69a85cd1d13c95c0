// Each view gives what it depends on (`key`), so that it is drawn again only when that changes.

const PAGE_ROWS = 30;

// The newest rows, or those before `place.end`, newest first, with buttons to turn the page.
async function pagedRows(op, count, place, drawRow) {
  const end = Math.min(count, place.end || count),
    first = Math.max(0, end - PAGE_ROWS);
  const { rows } = await ask(op, { first, end });
  const turn = (to) => () => go(Object.assign({}, place, { end: to < count ? to : 0 }));
  return [
    end < count && button("", "Newer", turn(end + PAGE_ROWS)),
    ...rows.reverse().map(drawRow),
    first > 0 && button("", "Older", turn(first)),
  ];
}

function order(op, fields) {
  return async () => {
    await ask(op, fields);
    await refresh();
  };
}

function folderLine(folder) {
  if (folder.problem) return warning("Watched folder", folder.problem);
  const waiting = folder.waiting > 0 && `: ${counted(folder.waiting, "file")} waiting`;
  const ignored = folder.ignored > 0 && ` (${counted(folder.ignored, "other item")} ignored)`;
  return element("p.small", "Watching ", named(folder.name), waiting, ignored);
}

const answerTab = {
  key: (state) => [state.latest, state.folder, state.model],
  async draw(state) {
    const stop = () =>
      confirmFirst("Stop watching?", "Its answers stay in the history.", "Stop", order("unwatch"));
    const watching = state.folder
      ? button("", "Stop watching", stop)
      : button("", "Watch folder", order("choose_folder"));
    const invitation =
      "Open a spectrum, share one with this app, or watch the folder that the instrument writes to.";
    return [
      element("div.pair", button(".main", "Open files", order("choose_files")), watching),
      state.folder && folderLine(state.folder),
      ...("latest" in state
        ? answerView(await ask("answer", { id: state.latest }), state.model)
        : [element("h2", "No answers yet"), element("p", invitation)]),
    ];
  },
};

function historyRow(answer, place) {
  const warnings = warningsOf(answer)
    .map(([title]) => title)
    .join(", ");
  const material = "label" in answer && !answer.novel;
  const headline = material
    ? [warnings && `${warnings}: `, named(answer.label), `, ${percent(answer.confidence)}`]
    : [warnings || "Answered"];
  const lines = [
    element("span.large", ...headline),
    "true_label" in answer && element("span", "You said: ", named(answer.true_label)),
    element("span.small", ...sourceOf(answer), ` · ${when(answer.time)}`),
  ];
  const open = () => go({ view: "past", tab: "history", id: answer.id, back: place });
  return button(warnings ? ".row.flagged" : ".row", lines, open);
}

const historyTab = {
  key: (state) => state.answers,
  draw: async (state, place) => [
    element("h2", counted(state.answers, "answer")),
    state.answers > 0 && button("", "Export as CSV", order("choose_export")),
    ...(await pagedRows("answers", state.answers, place, (answer) => historyRow(answer, place))),
  ],
};

const pastAnswer = {
  key: (state) => state.model,
  draw: async (state, place) => [
    button("", "Back to the history", goBack),
    ...answerView(await ask("answer", { id: place.id }), state.model),
  ],
};

function rollbackButton(generation) {
  const verb =
    generation === 0
      ? "Roll back to the model as trained"
      : `Roll back to generation ${generation}`;
  const forgets = generation === 0 ? "It forgets what you said that samples were. " : "";
  const outcome = `${forgets}Adaptation begins again from new spectra, unless you pause it.`;
  return button("", verb, () =>
    confirmFirst(`${verb}?`, outcome, "Roll back", order("rollback", { generation })),
  );
}

function decisionCard(decision, status) {
  const { accepted, generation } = decision,
    current = status && status.model === decision.model;
  const restorable =
    accepted &&
    current &&
    generation !== status.generation &&
    status.generations.includes(generation);
  return element(
    "div.card",
    element(
      "p.large",
      accepted ? `New generation ${generation}` : `Using generation ${generation}`,
    ),
    element("p.small", when(decision.time), status && !current && " · an earlier model"),
    element("p", sentence(decision.reason)),
    accepted && decision.drift && element("p.small", `Drift: ${decision.drift}`),
    restorable && rollbackButton(generation),
  );
}

function controls({ status, paused, due }) {
  const adapt = button(".main", status.retraining ? "Adapting…" : "Adapt now", order("adapt"));
  adapt.disabled = status.retraining;
  const plan = due
    ? "It will retrain when the phone is charging and idle."
    : "It has no new spectra to retrain on.";
  return [
    element("h2", "Drift"),
    element("p.large", status.drift ? sentence(status.drift) : "None is being corrected."),
    ...status.warnings.map((text) => warning("Warning", sentence(text))),
    element("h2", `Generation ${status.generation}`),
    paused ? warning("Adaptation is paused", "Drift is not followed.") : element("p", plan),
    element(
      "div.pair",
      adapt,
      button("", paused ? "Resume" : "Pause", order("pause", { paused: !paused })),
    ),
    status.generation > 0 && rollbackButton(0),
  ];
}

const instrumentTab = {
  key: ({ status, decisions, paused, due }) => [
    status && [status.generation, status.generations, status.retraining, status.warnings],
    [decisions, paused, due],
  ],
  draw: async (state, place) => [
    ...(state.status ? controls(state) : []),
    element("h2", state.decisions ? "Adaptations" : "No adaptations yet"),
    ...(await pagedRows("decisions", state.decisions, place, (row) =>
      decisionCard(row, state.status),
    )),
    state.model &&
      element(
        "p.small",
        `Model ${state.model.model}, for ${state.model.range_nm.map(Math.round).join(" to ")} nm`,
      ),
    button("", "Licences", () => go({ view: "licences", tab: "instrument", back: place })),
  ],
};

const licences = {
  key: () => 0,
  draw: async () => [button("", "Back", goBack), element("pre", (await ask("licences")).text)],
};

const VIEWS = {
  answer: answerTab,
  history: historyTab,
  past: pastAnswer,
  instrument: instrumentTab,
  licences,
};
