// The Instrument tab: standards, drift, labels, and what each adaptation did.

const PAGE_DECISIONS = 20;

// What the runtime's findings mean to an operator. The others are behind Details.
const FINDINGS = {
  failed: "It failed, and nothing was changed.",
  "not-stored": "It could not be stored. Is the phone full?",
  unlabelled: "A label was taken back.",
  "channels-masked": "Broken channels of the detector are left out.",
  "clipping-began": "Strong lines have begun to clip.",
  calibrated: "It corrected for drift.",
  "classes-added": "It learnt your new material.",
  "calibration-refined": "It refined the correction for drift.",
  "drift-gone": "The drift has gone.",
  "no-drift": "It found no drift.",
  "no-fit": "The spectra have changed, and it cannot tell why. Check a standard.",
  "all-novel": "Nearly all recent spectra are unfamiliar. Check a standard.",
  "classes-lost": "The materials have changed too fast to follow. Label a sample of each.",
  "too-few-spectra": "It needs more spectra to tell whether there is drift.",
  retrained: "It learnt from recent spectra and your labels.",
};

function driftWarning({ alarm, held }) {
  const wait = alarm.shots_needed > 0 && !held;
  return warning(
    "Drift is suspected",
    wait && `After about ${counted(alarm.shots_needed, "more shot")} it will try to correct it. `,
    "Check a standard before you rely on answers.",
  );
}

function rollbackButton(generation) {
  const verb =
    generation === 0
      ? "Roll back to the model as trained"
      : `Roll back to generation ${generation}`;
  const which = generation === 0 ? "all your" : "the later";
  const outcome =
    `This takes back ${which} labels, new materials and standardizations. ` +
    "Adaptation begins again from new spectra, unless you pause it.";
  return button("", verb, () =>
    confirmFirst(`${verb}?`, outcome, "Roll back", order("rollback", { generation })),
  );
}

function standardizationCard(entry) {
  const title = entry.undoes ? "Standardization undone" : `Standardization: ${outcomeOf(entry)[1]}`;
  const lines = [element("span.large", title), element("span.small", when(entry.time))];
  if (entry.undoes) return element("div.card.lines", ...lines);
  return button(".row", [...lines, element("span", sentence(entry.reason))], () =>
    showVerdict(entry),
  );
}

function decisionCard(decision, status) {
  const { kind, accepted, generation, findings = [] } = decision,
    current = status.model === decision.model;
  const restorable =
    accepted &&
    current &&
    generation !== status.generation &&
    status.generations.includes(generation);
  const outcome = kind === "rollback" ? "Rolled back to" : accepted ? "New" : "Using";
  const meaning = findings.map(({ code }) => FINDINGS[code]).filter(Boolean);
  const drift = accepted && decision.drift && `\nDrift: ${decision.drift}`;
  return element(
    "div.card",
    element("p.large", `${outcome} generation ${generation}`),
    element("p.small", when(decision.time), !current && " · an earlier model"),
    meaning.length > 0 && element("p", meaning.join(" ")),
    decision.reason && details(sentence(decision.reason), drift),
    restorable && rollbackButton(generation),
  );
}

// "None found" is said only where something has looked, and nothing speaks against it.
function calmWords({ check_failed: failed, held }, goodSpots) {
  if (failed) return "The last check failed, so the instrument may have changed.";
  if (held) return "It is not followed while adaptation is paused.";
  return goodSpots > 0 ? "None found." : "Not known yet. It is judged from your shots.";
}

function driftSection(status, goodSpots) {
  const { alarm, drift, warnings } = status,
    calm = calmWords(status, goodSpots);
  return [
    element("h2", "Drift"),
    alarm.suspected && driftWarning(status),
    drift ? element("p", `Being corrected: ${drift}.`) : !alarm.suspected && element("p", calm),
    warnings.length > 0 &&
      warning("Something stored was damaged", details(warnings.map(sentence).join("\n"))),
  ];
}

function takeoverWarning({ takeover }) {
  const reasons = takeover ? takeover.not_carried.map(({ reason }) => sentence(reason)) : [];
  return reasons.length > 0 && warning("Not taken over by this model", reasons.join("\n"));
}

function learningSection({ adapting, held, news, generation, labels }) {
  const retrain = button(".main", adapting ? "Adapting…" : "Adapt now", order("retrain"));
  retrain.disabled = adapting;
  const plan = news
    ? "It will retrain when the phone is charging and idle."
    : "It has nothing new to retrain on.";
  const pause = button("", held ? "Resume" : "Pause", async () => {
    await ask("hold", { held: !held });
    disarm(main);
    await refresh();
    disarm(main);
  });
  const listLabels = () => go({ view: "labels", back: place });
  return [
    element("h2", `Generation ${generation}`),
    held ? warning("Adaptation is paused") : element("p", plan),
    element("div.pair", retrain, pause),
    labels > 0 && button("", `Your labels (${labels})`, listLabels),
    (generation > 0 || labels > 0) && rollbackButton(0),
  ];
}

function reportButton() {
  return button("", "Save a report for the developers", order("choose_report"));
}

const instrumentTab = {
  key: (state) => {
    const { alarm, adapting, news, warnings } = state.status || {};
    return [newestId(state), alarm, adapting, news, warnings];
  },
  async draw(state, here) {
    const { status, model } = state,
      limit = here.limit || PAGE_DECISIONS;
    const licences = button("", "Licences", () => go({ view: "licences", back: here }));
    if (!status) return [reportButton(), licences];
    const { spots, warned } = await countSpots({ spots: true });
    const kinds = ["decision", "rollback", "standardization"],
      decisions = await pagedLog({ kinds }, 0, limit);
    decisions.sort((one, other) => other.time.localeCompare(one.time) || other.id - one.id);
    const older = () => go(Object.assign(here, { limit: limit + PAGE_DECISIONS }));
    const range = model.range_nm.map(Math.round).join(" to ");
    return [
      ...standardControls(state),
      takeoverWarning(status),
      ...driftSection(status, spots - warned),
      ...learningSection(status),
      element("h2", decisions.length > 0 ? "Adaptations" : "No adaptations yet"),
      ...decisions.map((entry) =>
        entry.kind === "standardization" ? standardizationCard(entry) : decisionCard(entry, status),
      ),
      decisions.length === limit && button("", "Older", older),
      element("p.small", `Model ${model.model}, for ${range} nm`),
      reportButton(),
      licences,
    ];
  },
};

const licencesView = {
  key: () => 0,
  draw: async () => [button("", "Back", goBack), element("pre", (await ask("licences")).text)],
};
