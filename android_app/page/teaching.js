// Labels: saying what spots really were, and taking that back.

function classesOf(state) {
  const { classes = [], new_classes: added = [] } = state.status || {};
  return [...new Set([...classes, ...added])];
}

function isTeachable(entry) {
  return entry.has_spectra && entry.label && !isBadShot(newest(entry));
}

async function giveLabel(entries, typed) {
  const classes = classesOf(state),
    taught = entries.filter(isTeachable);
  const known = classes.includes(typed)
    ? typed
    : classes.find((name) => name.toLowerCase() === typed.toLowerCase());
  const label = known || typed,
    request = { answers: taught.map(answersOf), label, new: !known };
  const reply = taught.length > 0 ? await ask("label", request) : { used: 0 },
    { used, contradicted, shots_needed: needed } = reply;
  if (used === 0) return tell("Not labelled", "No shot is good enough to learn from. Shoot again.");
  endChoosing();
  const skipped = entries.length - taught.length;
  const text = [
    contradicted && ["The model is sure that this is ", named(contradicted.label), ". "],
    contradicted && "If you tapped the wrong name, change it.\n",
    needed > 0
      ? [
          named(label),
          ` needs ${counted(needed, "more good shot")}. Give other spots of it the same name.`,
        ]
      : `The next retraining learns from ${counted(used, "shot")}.`,
    skipped > 0 && `\nLeft out: ${counted(skipped, "spot")} with no good shot that is still kept.`,
  ];
  const learn = async () => {
    await ask("retrain");
    closeDialog();
    await refresh();
  };
  const ready = !contradicted && !(needed > 0);
  openDialog(
    contradicted ? "Noted, but are you sure?" : known ? "Noted" : "New material",
    [element("p", ...[].concat(...text))],
    button(ready ? "" : ".main", "OK", closeDialog),
    ready && button(".main", "Learn it now", learn),
  );
  await refresh();
}

// A tap only selects. Save is in the bar below, where no material can be under a finger.
function chooseLabel(entries) {
  let chosen = null;
  const other = field("Its name", "");
  const label = () => (chosen === null ? other.input.value.trim() : chosen);
  const save = button(".main", "Save", () => giveLabel(entries, label()));
  const choices = [...classesOf(state), null].map((name) => {
    const choice = button("", name === null ? "Something else" : named(name), () => {
      for (const each of choices) each.setAttribute("aria-pressed", each === choice);
      chosen = name;
      other.hidden = name !== null;
      save.disabled = !label();
      if (name === null) other.input.focus();
    });
    return choice;
  });
  other.append(element("span.small", "A new material needs about 20 shots, of any spots."));
  other.input.oninput = () => (save.disabled = !label());
  other.hidden = save.disabled = true;
  openForm("What was it really?", [aboutSpots(entries), ...choices, other], save);
}

// The material that was last named, for as long as the model has not learnt that label.
async function justNamed() {
  const last = (await ask("labels")).labels.pop();
  return last && !last.learnt && last.label;
}

function teachingOffer(entry, label) {
  const answer = newest(entry),
    open = label && isTeachable(entry) && !entry.given_label;
  const offer = ["This is ", named(label), " too"];
  return (
    open &&
    (answer.novel || answer.label !== label) &&
    button("", offer, () => giveLabel([entry], label))
  );
}

function labelButtons(entry, state) {
  const verb = entry.given_label ? "Change the label" : "Say what it really was";
  const teachable = isTeachable(entry) && classesOf(state).length > 0;
  return [
    teachable && button("", verb, () => chooseLabel([entry])),
    entry.label_id && takeBackButton(entry.label_id, entry.given_label, sourceOf(entry)),
  ];
}

function takeBackButton(id, label, about) {
  return button("", "Take the label back", () =>
    confirmFirst(
      ["Take back ", named(label), "?"],
      [
        ...about,
        "\nEvery spot that was labelled with it loses the label, and the model forgets it.",
      ],
      "Take back",
      order("unlabel", { ids: [id] }),
    ),
  );
}

function labelCard({ id, label, shots, time, learnt, source }) {
  const about = [
    named(source),
    source && " · ",
    counted(shots, "shot"),
    time && ` · ${when(time)}`,
  ];
  return element(
    "div.card",
    element("p.large", named(label)),
    element("p.small", ...about),
    element("p", learnt ? "Learnt." : "It waits for the next retraining."),
    takeBackButton(
      id,
      label,
      about.map((part) => (part instanceof Node ? part.cloneNode(true) : part)),
    ),
  );
}

const labelsInForce = {
  key: newestId,
  async draw() {
    const { labels } = await ask("labels");
    return [
      button("", "Back", goBack),
      element("h2", `${counted(labels.length, "label")} in force`),
      ...labels.reverse().map(labelCard),
    ];
  },
};
