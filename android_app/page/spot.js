// One spot's answer: the material, its warnings, the contents and the spectrum.

const MOST_SHOTS_LISTED = 200;

// The runtime words its own `warnings` and `marks` for an operator.
function wordsOf(kind, name) {
  const known = state.model ? state.model.wording[kind] : [];
  const unknown = { title: name, advice: "Do not rely on this answer." };
  return known.find((each) => each.name === name) || unknown;
}

// An answer that was given again stands in for the first.
function newest(entry) {
  return entry.revision || entry;
}

// Whatever the model made of such a shot is noise, so only the cause is shown.
function isBadShot({ status }) {
  return status !== "ok" && status !== "saturated";
}

function reasonsOf(answer) {
  if (isBadShot(answer)) return [answer.status];
  const reasons = (answer.warning || "").split(" ").filter(Boolean);
  const bad = answer.status !== "ok" && !reasons.includes(answer.status);
  return bad ? [answer.status, ...reasons] : reasons;
}

function titleOf(reason) {
  return wordsOf("warnings", reason).title;
}

function warningFor(reason) {
  return warning(titleOf(reason), wordsOf("warnings", reason).advice);
}

// What Java puts after "Details:" is for whoever trained the model.
function faultWarning(title, error) {
  const [cause, ...rest] = error.split(" Details: ");
  return warning(title, sentence(cause), rest.length > 0 && details(sentence(rest.join(" "))));
}

// One box, however many there are.
function warningsOf(answer) {
  if (answer.error) return faultWarning(titleOf("refused"), answer.error);
  const reasons = reasonsOf(answer);
  const adviceFor = (reason) =>
    reason === "novel" && reasons.includes("drifting")
      ? "That may be the drift, and not the material."
      : wordsOf("warnings", reason).advice;
  const lines = reasons.map((reason) =>
    element("p", element("strong", titleOf(reason)), " ", adviceFor(reason)),
  );
  return lines.length > 0 && element("div.warning", ...lines);
}

function percent(share) {
  if (share < 0.01) return "<1%";
  return share > 0.99 ? "over 99%" : `${Math.round(100 * share)}%`;
}

function timeOf(entry) {
  return isNaN(new Date(entry.fired || NaN)) ? entry.time : entry.fired;
}

function sourceOf(entry) {
  const place =
    "shot" in entry ? `, shot ${entry.shot + 1}` : entry.index > 0 && ` #${entry.index + 1}`;
  return [named(entry.source || "No name"), place, entry.name && " · ", named(entry.name)];
}

function sampleOf({ site, sample }) {
  return site || sample ? [named(site), site && sample && " · ", named(sample)] : [];
}

function shotsOf({ shots, good_shots: good, agreement, label }) {
  if (!(shots > 1)) return "";
  if (good === undefined) return counted(shots, "shot");
  const agreeing = label && good > 1 && agreement >= 0 && Math.round(agreement * good);
  return `${good} of ${shots} shots good` + (agreeing === false ? "" : `, ${agreeing} agree`);
}

function materialOf(answer) {
  if (!answer.label) return false;
  // A confidence compares the known materials with each other, which says nothing of a stranger.
  if (answer.novel) return element("p.large", "Nearest known: ", named(answer.label));
  const confidence = "confidence" in answer && `Confidence ${percent(answer.confidence)}`;
  return element(
    "div.material",
    element("h1", named(answer.label)),
    element("span.small", confidence),
  );
}

function runnersUp(answer) {
  const others = [2, 3]
    .filter((n) => answer[`label${n}`] && !answer.novel)
    .map((n, i) => [
      i ? ", " : "Then ",
      named(answer[`label${n}`]),
      ` ${percent(answer[`confidence${n}`])}`,
    ]);
  return others.length > 0 && element("p", ...[].concat(...others));
}

async function evidenceOf(answer) {
  // An earlier model's answer cannot be explained, and stands without.
  const { lines = [], peaks = [] } = await ask("explain", { id: answer.id }).catch(() => ({}));
  const listed = (some) =>
    some.map(({ name = "", nm }) => `${name} ${nm.toFixed(1)}`.trim()).join(", ");
  if (answer.novel)
    return peaks.length > 0 && element("p", `Unexpected peaks: ${listed(peaks)} nm`);
  return lines.length > 0 && element("p", `Telling lines: ${listed(lines)} nm`);
}

// A spot or a shot in a list. The runtime's search finds the words that this shows.
function spotRow(entry, open) {
  const answer = newest(entry),
    warnings = reasonsOf(answer).map(titleOf).join(", "),
    good = !isBadShot(answer);
  const material = good && !answer.novel && named(answer.label);
  const lines = [
    element(
      "span.heading",
      element("span.large", material || warnings || "Answered"),
      element("span.small", clock(timeOf(entry))),
    ),
    material && warnings && element("span.bold", warnings),
    entry.given_label && element("span.bold", "You said: ", named(entry.given_label)),
    good && briefContents(answer),
    (entry.site || entry.sample) && element("span.small", ...sampleOf(entry)),
    element("span.small", ...sourceOf(entry)),
    entry.note && element("span.small", "Note: ", named(entry.note)),
  ];
  const row = button(warnings ? ".row.flagged" : ".row", lines, () => open(entry));
  row.dataset.anchor = entry.id;
  return row;
}

function originOf(entry) {
  const position =
    "latitude" in entry && `\n${entry.latitude.toFixed(5)}, ${entry.longitude.toFixed(5)}`;
  const undated =
    !entry.fired &&
    "\nIts file came with no date, so that is when it was answered, and no position was recorded.";
  return element(
    "p.small",
    ...sampleOf(entry),
    (entry.site || entry.sample) && "\n",
    ...sourceOf(entry),
    ` · ${when(timeOf(entry))}`,
    position || undated,
  );
}

// `others` are warnings of the instrument. They follow the contents, which they would push away.
async function spotView(entry, state, others = []) {
  const answer = newest(entry),
    good = !isBadShot(answer),
    inSpot = "shot" in entry;
  const shot = entry.has_spectra
    ? await ask("trace", { first: entry.kept[0], last: entry.kept[1] })
    : {};
  const drawn = shot.trace && shot.trace.length > 1;
  const offer = !inSpot && teachingOffer(entry, await justNamed());
  // Nothing is awaited once the figure is made, since it is drawn at the next frame.
  const evidence = drawn && good && (await evidenceOf(answer));
  const before = good &&
    entry.label &&
    entry.label !== answer.label && [". It was ", named(entry.label)];
  const eachShot = () => go({ view: "shots", spot: entry.spot, before: entry.id, back: place });
  return [
    good && materialOf(answer),
    warningsOf(answer),
    entry.given_label && element("p.large", "You said: ", named(entry.given_label)),
    offer,
    ...(good && answer.oxides && answer.oxides.length > 0 ? contentsTable(answer) : []),
    ...others,
    originOf(entry),
    entry.note && element("p", "Note: ", named(entry.note)),
    shotsOf(answer) && element("p", shotsOf(answer)),
    good && runnersUp(answer),
    entry.revision && element("p", "Answered again", ...(before || []), "."),
    ...(inSpot ? [] : labelButtons(entry, state)),
    !inSpot && button("", "Edit site, sample or note", () => editSpots([entry])),
    ...(drawn ? spectrumFigure(shot) : []),
    drawn && entry.shots > 1 && element("p.small", "The spot's brightest shot."),
    evidence,
    !entry.error && !entry.has_spectra && element("p.small", "Its spectrum is no longer kept."),
    entry.kind === "spot" && button("", "Each shot", eachShot),
  ];
}

const pastSpot = {
  key: (state) => [newestId(state), state.model],
  async draw(state, { id, shot }) {
    const [entry] = shot ? [shot] : await log({ spots: true, after: id - 1, limit: 1 });
    return [button("", "Back", goBack), ...(await spotView(entry, state))];
  },
};

const shotsOfSpot = {
  key: () => 0,
  async draw(state, here) {
    const { spot, before, limit = MOST_SHOTS_LISTED } = here;
    const shots = await pagedLog({ kinds: ["answer"], spot }, before, limit);
    const open = (shot) => go({ view: "spot", shot, back: here });
    const more = () => go(Object.assign(here, { limit: limit + MOST_SHOTS_LISTED }));
    return [
      button("", "Back", goBack),
      shots.length === limit && button("", "Earlier shots", more),
      ...shots.reverse().map((shot) => spotRow(shot, open)),
    ];
  },
};

function openSpot({ id }) {
  return go({ view: "spot", id, back: place });
}
