// What came of a check or a standardization.

// Only a check passes. A standardization says what it did, and whether that was enough.
function outcomeOf({ kind, passed, accepted, code, still_fails: stillFails }) {
  if (kind === "check") return passed ? ["pass", "Pass"] : ["fail", "Fail"];
  if (stillFails) return ["fail", "Not mended"];
  if (accepted) return ["pass", "Corrected"];
  return code === "not-needed" ? ["neutral", "No change"] : ["fail", "Fail"];
}

function comparisonTable(analytes) {
  const column = (key) => alignedCells(analytes.map((each) => rounded(each[key], each.tolerance)));
  const certified = column("certified"),
    found = column("found");
  const rows = analytes.map((each, k) => {
    // An earlier release held every standard to its certificate.
    const { name, expected = each.certified, tolerance, passed } = each;
    const allowed = `${rounded(expected, tolerance)} ±${rounded(tolerance, tolerance)}`,
      title = analyteTitle(name);
    title.prepend(passed ? "" : "✗ ");
    return element(
      passed ? "tr" : "tr.flagged",
      title,
      found[k],
      element("td", allowed),
      certified[k],
    );
  });
  return table(["", "Found", "Allowed", "Certified"], element("tbody", ...rows));
}

function comparison({ name, analytes, known }) {
  const seen = analytes
    .filter(({ detectable }) => detectable)
    .map(({ name, detectable }) => `${analyteOf(name)[0]} ${rounded(detectable, detectable)}`);
  return [
    element("h2", named(name)),
    comparisonTable(analytes),
    known && element("p.small", "Allowed is what this standard read before, and the tolerance."),
    seen.length > 0 &&
      details(`The smallest changes that this check would see: ${seen.join(", ")}.`),
  ];
}

const verdictView = {
  key: () => 0,
  async draw(state, { verdict }) {
    const [style, outcome] = outcomeOf(verdict);
    const compared = verdict.standards.filter(({ analytes }) => analytes && analytes.length > 0);
    return [
      element(`h1.${style}`, outcome),
      element(
        "p.small",
        `${PURPOSE_NOUNS[verdict.kind === "check" ? "check" : "standardize"]} · ${when(verdict.time)}`,
      ),
      element("p.bold", sentence(verdict.reason)),
      verdict.advice && element("p", sentence(verdict.advice)),
      ...[].concat(...compared.map(comparison)),
      verdict.instrument && element("p", "The instrument: ", verdict.instrument, "."),
      verdict.quality && element("p", sentence(verdict.quality)),
      button(".main", "Done", goBack),
    ];
  },
};

function showVerdict(verdict, back = place) {
  return go({ view: "verdict", verdict, back });
}
