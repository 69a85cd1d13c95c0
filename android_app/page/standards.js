// Check standard and Standardize: which standard, and its shots.

const PURPOSES = { check: "Check standard", standardize: "Standardize" },
  PURPOSE_NOUNS = { check: "Check", standardize: "Standardization" },
  MOST_STANDARDS = 5,
  STANDARDS_LISTED = 20;

// `plan` has the `purpose`, and `first` to begin anew or the place of the standard that it `replaces`.
async function shootStandard(plan, standard) {
  await ask("begin_standard", Object.assign({ standard }, plan));
  closeDialog();
  await refresh();
  await go(TABS.answer);
}

async function chooseStandard(plan) {
  const { standards } = await ask("standards");
  if (standards.length === 0) return describeStandard(plan);
  const search = field("Find it", ""),
    list = element("div.list");
  const choice = ({ name, label }) =>
    button("", [named(name), label && " · ", named(label)], () =>
      shootStandard(plan, { standard: name }),
    );
  search.input.oninput = () => {
    const wanted = lettersOf(search.input.value);
    const found = standards.filter(({ name, label = "" }) =>
      lettersOf(name + label).includes(wanted),
    );
    const hidden = found.length - STANDARDS_LISTED;
    const rest = hidden > 0 && element("p", `${hidden} more. Type a part of the name.`);
    fill(list, [...found.slice(0, STANDARDS_LISTED).map(choice), rest]);
  };
  search.input.oninput();
  const another = button("", "Another standard", () => describeStandard(plan));
  openForm("Which standard?", [search, list], another);
  disarm(list);
}

function lettersOf(name) {
  return name
    .normalize("NFD")
    .toLowerCase()
    .replace(/[\s_.\u0300-\u036f-]/g, "");
}

// The form stays as it was typed until the runtime has accepted the standard.
function describeStandard(plan, { name: given = "", label = "", certificate = {} } = {}) {
  const name = field("Its name", given),
    material = element(
      "select",
      ...["", ...classesOf(state)].map((text) => new Option(text, text, false, text === label)),
    );
  const contents = state.model.oxides.map((analyte) => {
    const known = analyte in certificate ? String(Number(certificate[analyte].toPrecision(6))) : "";
    const content = field(analyteOf(analyte).join(", "), known);
    content.input.inputMode = "decimal";
    return content;
  });
  const complaint = element("div");
  const next = async () => {
    const standard = { standard: name.input.value.trim(), certificate: {} },
      faults = standard.standard ? [] : ["Give it a name."];
    state.model.oxides.forEach((analyte, k) => {
      const text = contents[k].input.value.trim();
      // "1,250" may be either of two numbers.
      if (/^[1-9]\d{0,2},\d{3}$/.test(text) || !/^(\d*[.,]?\d+(e-\d+)?)?$/.test(text)) {
        faults.push(`Write ${analyteOf(analyte)[0]} as 12.5 or 1250.`);
      } else if (text) standard.certificate[analyte] = Number(text.replace(",", "."));
    });
    if (material.value) standard.label = material.value;
    try {
      if (faults.length === 0) return await shootStandard(plan, standard);
    } catch (refusal) {
      faults.push(sentence(refusal.message));
    }
    fill(complaint, [warning("Not yet", faults.join(" "))]).scrollIntoView();
  };
  const parts = [
    complaint,
    name,
    material.length > 1 && element("label", "Its material", material),
    contents.length > 0 && element("p", "Copy what its certificate has, and leave the rest empty."),
    element("div.grid", ...contents),
  ];
  openForm(
    given ? "Correct the standard" : "Another standard",
    parts,
    button(".main", "Next", next),
  );
}

// The last is being shot.
function standardsUnderWay({ status, gathering }) {
  const underWay = status && status.under_way;
  return underWay ? underWay.standards : [{ name: gathering.standard, shots: 0 }];
}

function standardCard(standard, place, all, purpose) {
  const { name, shots, good_shots: good } = standard;
  const correct = async () => {
    const plan = { purpose, replaces: place },
      { standards } = await ask("standards");
    const listed = standards.some((each) => each.name === name && each.spectrum);
    return listed ? chooseStandard(plan) : describeStandard(plan, standard);
  };
  const spare = shots === 0 && place > 0 && place === all.length - 1;
  return element(
    "div.card",
    element(
      "p.large",
      named(name),
      `: ${counted(shots, "shot")}`,
      good < shots && `, ${good} good`,
    ),
    element(
      "div.pair",
      button("", "Change", correct),
      spare && button("", "Leave it out", order("leave_out_standard", { place })),
    ),
  );
}

function gatheringView(state) {
  const { purpose, fault } = state.gathering,
    standards = standardsUnderWay(state),
    current = standards[standards.length - 1];
  const submit = async () => {
    const verdict = await ask("submit_standards");
    await refresh();
    await showVerdict(verdict, TABS.answer);
  };
  const finish = button(".main", purpose === "check" ? "Check now" : "Standardize now", submit);
  finish.disabled = standards.some(({ shots }) => shots === 0);
  const another = current.shots > 0 && standards.length < MOST_STANDARDS;
  return [
    element("h2", PURPOSES[purpose]),
    element("p.large", "Shoot ", named(current.name), " about 20 times, or open its files."),
    element("p", "Until you finish, every file counts as the standard, and none is answered."),
    ...standards.map((standard, place) => standardCard(standard, place, standards, purpose)),
    fault && faultWarning([named(fault.source), " was not used"], fault.error),
    element(
      "div.pair",
      button("", "Cancel", () => confirmDiscard(order("cancel_standards"))),
      finish,
    ),
    another && button("", "Add another standard", () => chooseStandard({ purpose })),
  ];
}

function confirmDiscard(action) {
  const noun = PURPOSE_NOUNS[state.gathering.purpose].toLowerCase(),
    shots = standardsUnderWay(state).reduce((sum, each) => sum + each.shots, 0);
  const loss = `It is not finished. You would lose ${counted(shots, "shot")}.`;
  confirmFirst(`Discard the ${noun}?`, loss, "Discard", action);
}

// Above every other view, since no file is answered meanwhile.
function gatheringBanner(state) {
  const { name, shots } = standardsUnderWay(state).slice(-1)[0];
  const noun = PURPOSE_NOUNS[state.gathering.purpose];
  return [`${noun} under way: `, named(name), `, ${counted(shots, "shot")} ›`];
}

function standardControls({ status: { check, standardization } }) {
  const begin = (purpose) => {
    const choose = () => chooseStandard({ purpose, first: true });
    return button("", PURPOSES[purpose], () =>
      state.gathering ? confirmDiscard(choose) : choose(),
    );
  };
  const undo = () =>
    confirmFirst(
      "Undo the standardization?",
      "The spots since then are answered again without it.",
      "Undo",
      order("standardize", { undo: true }),
    );
  return [
    element("div.pair", begin("check"), begin("standardize")),
    check &&
      button(
        check.passed ? ".row" : ".row.flagged",
        `Last check: ${check.passed ? "pass" : "fail"}, ${when(check.time)}`,
        () => showVerdict(check),
      ),
    standardization &&
      button("", `Undo the standardization of ${when(standardization.time)}`, undo),
  ];
}
