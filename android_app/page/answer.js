// One answer: its warnings, the material, the spectrum and the oxides.

const BAD_SHOTS = {
  "non-finite": ["Broken spectrum", "Some of its values are not numbers. Shoot again."],
  flat: ["No signal", "The spectrum is flat. Shoot again."],
  weak: ["Weak shot", "Do not rely on this answer. Check the focus, and shoot again."],
  saturated: ["Saturated shot", "Strong lines are clipped, so the answer may be off."],
  dust: ["Dust shot", "The first shots at a spot show its surface. Use a later one."],
  refused: ["File not answered", ""],
};

function warningsOf(answer) {
  const warnings = [];
  if (answer.status !== "ok") {
    const [title, advice] = BAD_SHOTS[answer.status] || ["Bad shot", answer.status];
    warnings.push([title, answer.error ? sentence(answer.error) : advice]);
  }
  if (answer.novel) {
    warnings.push([
      "Unfamiliar",
      "The model has seen nothing like it. Do not rely on this answer.",
    ]);
  }
  return warnings;
}

function percent(share) {
  return share > 0.99 ? "over 99%" : `${Math.round(100 * share)}%`;
}

function sourceOf(answer) {
  const shot = answer.averaged
    ? `, ${counted(answer.shots, "shot")} averaged`
    : answer.shots > 1 && `, shot ${answer.row + 1} of ${answer.shots}`;
  return [named(answer.source), shot];
}

function materialOf(answer) {
  if (!("label" in answer)) return [];
  // A confidence compares the known materials with each other, which says nothing of a stranger.
  if (answer.novel) return [element("p.large", "Nearest known: ", named(answer.label))];
  const confidence = element("p.large", `Confidence ${percent(answer.confidence)}`);
  return [element("h1", named(answer.label)), confidence];
}

function oxideRow(oxide) {
  const bounded = oxide.low !== null && oxide.high !== null;
  // Two digits of the interval's width, or of the content if that is smaller, and no more.
  const scale = Math.min(bounded ? oxide.high - oxide.low : 1, Math.abs(oxide.content) || 1);
  const places = Math.max(1, Math.min(4, 1 - Math.floor(Math.log10(scale || 1))));
  const shown = (value) => (value === null ? "–" : value.toFixed(places));
  return element(
    "tr",
    element("th", named(oxide.name)),
    element("td.content", shown(oxide.content)),
    element("td", bounded ? `${shown(oxide.low)} to ${shown(oxide.high)}` : "none"),
  );
}

function oxideTable(answer) {
  const level = `${Number((100 * answer.level).toPrecision(4))}% interval`;
  const head = element("tr", ...["Oxide", "wt.%", level].map((title) => element("th", title)));
  return element("table", element("thead", head), element("tbody", ...answer.oxides.map(oxideRow)));
}

function chooseLabel(answer, classes) {
  const give = async (label) => {
    const { used } = await ask("label", { id: answer.id, label });
    tell("Noted", `The next adaptation learns from ${counted(used, "shot")} of it.`);
    await redraw();
  };
  const choice = (label) =>
    button("", named(label), () =>
      confirmFirst(
        ["It was ", named(label), "?"],
        "The model will learn from this. Only a rollback to the model as trained takes it back.",
        "Yes",
        () => give(label),
      ),
    );
  openDialog("What was it really?", button(".main", "Cancel", closeDialog), ...classes.map(choice));
}

function answerView(answer, model) {
  const drawn = answer.trace && answer.trace.length > 1;
  const teachable = drawn && model && model.classes.length > 0 && "label" in answer;
  const made = `${when(answer.time)} · generation ${answer.generation}`;
  return [
    ...warningsOf(answer).map(([title, advice]) => warning(title, advice)),
    ...materialOf(answer),
    "true_label" in answer && element("p.large", "You said: ", named(answer.true_label)),
    element("p.small", ...sourceOf(answer), "\n" + made),
    ...(drawn ? spectrumFigure(answer) : []),
    drawn && answer.averaged && element("p.small", "The spectrum is the spot's last shot."),
    "file" in answer && !answer.trace && element("p.small", "Its spectrum is no longer kept."),
    answer.oxides && oxideTable(answer),
    teachable && button("", "Say what it really was", () => chooseLabel(answer, model.classes)),
  ];
}
