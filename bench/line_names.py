"""How often the elements and the single lines named in measured spectra are right.

    python -m bench.line_names [--every N] [--show]

Each spectrum is named alone, as recorded. An element counts as absent if the label or the analysis
rules it out, however real a surface's contamination may be. Gases, and traces that the analysis
leaves open, count as neither right nor wrong.

Single lines are scored on the sets that have one axis throughout. That axis is fitted once to the
set's means, which puts each peak at its true wavelength. A name is wrong if its element is absent,
or if its line is too far from the peak. That cannot tell two close lines apart, so the peaks at
some well-known lines of the major elements must also bear exactly those names. That list is
model-labelled.
"""

import argparse
import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import libsadapt
from libsadapt.arrays import Array
from libsadapt.lines import identify
from libsadapt.lines.peaks import find_peaks

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
GASES = {"Ar", "H", "N", "O"}
ROCK_TRACES = set(re.findall("[A-Z][a-z]?", "B Ba Be C Cl Cr Cu F Li Ni Rb S Sr V Zn Zr"))
ROCK_FORMING = {"Al", "Ca", "Fe", "K", "Mg", "Mn", "Na", "P", "Si", "Ti"}
IN_COPPER_ALLOYS = {"Al", "Fe", "Mn", "Ni", "P", "Pb", "Si", "Sn", "Zn"}
TRADE_NAMES = {"Inconel": "NiCrFe", "ITO": "InSnO"}
IN_INCONEL = {"Al", "Co", "Mn", "Mo", "Nb", "Ti"}
MINERALS = {"galena": "PbS", "chromite": "Cr", "pyrite": "S", "chalcopyrite": "CuS"}
MINERALS |= {"stibnite": "SbS", "barite": "BaS", "gypsum": "S", "fluorite": "F"}
# In wt.%: an element should be found above the first, and is absent below the second.
MAJOR, ABSENT = 1.0, 0.01
WELL_KNOWN = {
    "Al I": (308.22, 394.40, 396.15),
    "Ca I": (422.67, 612.22, 616.22, 643.91),
    "Ca II": (315.89, 317.93, 393.37, 396.85, 854.21),
    "Cu I": (324.75, 327.40, 510.55, 515.32, 521.82),
    "Fe I": (371.99, 404.58, 438.35),
    "Fe II": (259.94,),
    "K I": (766.49, 769.90),
    "Mg I": (285.21, 517.27, 518.36),
    "Mg II": (279.55, 280.27),
    "Na I": (589.00, 589.59, 819.48),
    "Ni I": (341.48, 352.45, 361.94),
    "Si I": (251.61, 288.16),
    "Ti II": (334.94,),
    "Zn I": (468.01, 472.22, 481.05),
}
# A peak is at a line within this many of the fit's tolerances, and two tables agree within this.
TOLERANCES, SAME_NM = 2.0, 0.02


@dataclass(frozen=True, eq=False)
class Case:
    """A spectrum, the elements that it should show, and those that it may."""

    name: str
    wavelength: Array
    intensity: Array
    major: set[str]
    possible: set[str]
    pure: bool = False


def symbols(formula: str) -> set[str]:
    return set(re.findall("[A-Z][a-z]?", formula))


def andor(file: str, pure: bool) -> Iterator[Case]:
    data = dict(np.load(DATA / "andor_metals" / file))
    for row, label in enumerate(data["label"].tolist()):
        if (symbols(label) == {label} and label != "C") == pure:
            major = symbols(TRADE_NAMES.get(label, label)) - GASES
            possible = IN_INCONEL if label == "Inconel" else set()
            spectrum = data["wavelength"], data["intensity"][row]
            yield Case(f"{label} {row}", *spectrum, major, possible, pure)


def chemicam(kind: str) -> Iterator[Case]:
    for part in ("first", "later"):
        data = dict(np.load(DATA / "chemicam" / f"{kind}_{part}.npz"))
        for row in np.flatnonzero(data["lit"]):
            major, possible = set(), ROCK_FORMING | ROCK_TRACES
            if kind == "alloys":
                contents = dict(zip(data["oxides"].tolist(), data["composition"][row], strict=True))
                major = {"Cu"} | {name for name, content in contents.items() if content > MAJOR}
                possible = {name for name in IN_COPPER_ALLOYS if not contents.get(name, 1) < ABSENT}
            elif data["label"][row] == "KOSAKA":
                possible = possible | {"Pb"}  # a sulphide ore
            spectrum = data["wavelength"], data["intensity"][row]
            yield Case(f"{data['label'][row]} {part} {row}", *spectrum, major, possible)


def csa() -> Iterator[Case]:
    data = dict(np.load(DATA / "csa_planetary/csa_planetary.npz"))
    table = (DATA / "csa_planetary/Sample_Composition_Data.csv").read_text("latin-1").splitlines()
    analyses = {" ".join(row["Name"].split()[:2]): row for row in csv.DictReader(table)}
    for row, sample in enumerate(data["sample"].tolist()):
        name = analyses[sample]["Name"] if sample in analyses else sample
        oxides = zip(data["oxides"].tolist(), data["composition"][row], strict=True)
        contents = {re.findall("[A-Z][a-z]?", oxide)[0]: content for oxide, content in oxides}
        major = {symbol for symbol, content in contents.items() if content > MAJOR}
        major |= symbols(MINERALS.get(name.split()[-1], ""))
        possible = {symbol for symbol in ROCK_FORMING if not contents.get(symbol, 1) < ABSENT}
        possible |= ROCK_TRACES | ({"Mo"} if sample == "CuMo" else set())
        yield Case(name, data["wavelength"], data["intensity"][row], major, possible)


def soils() -> Iterator[Case]:
    data = dict(np.load(DATA / "aceh_soils/soils.npz"))
    for row, sample in enumerate(data["sample"].tolist()):
        contents = dict(zip(data["oxides"].tolist(), data["composition"][row], strict=True))
        major = {symbol for symbol, content in contents.items() if content > MAJOR}
        possible = {symbol for symbol, content in contents.items() if not content < ABSENT}
        possible |= ROCK_FORMING | ROCK_TRACES
        yield Case(sample, data["wavelength"], data["intensity"][row], major, possible)


def score_lines(title: str, cases: list[Case], file: str) -> Counter[str]:
    fit = libsadapt.axis(DATA / file)
    count: Counter[str] = Counter()
    mistakes: Counter[str] = Counter()
    for case in cases:
        if (peaks := find_peaks(case.wavelength, case.intensity)) is None:
            continue
        names = {line.position: line for line in identify(case.wavelength, case.intensity).lines}
        true, allowed, sure = (
            np.interp(peaks.position, fit.recorded, column)
            for column in (fit.wavelength, TOLERANCES * fit.tolerance, fit.sure)
        )
        for k in np.flatnonzero(sure == 1):
            if line := names.get(peaks.position[k]):
                there = line.element in case.major | case.possible | GASES
                close = abs(line.wavelength - true[k]) < allowed[k]
                count.update(names=1, fitting=int(there and close))
        for species, wavelengths in WELL_KNOWN.items():
            for air in wavelengths if species.split()[0] in case.major else ():
                if len(near := np.flatnonzero((np.abs(true - air) < allowed) & (sure == 1))):
                    line = names.get(peaks.position[near[peaks.height[near].argmax()]])
                    right = line and line.species == species
                    right = right and line and abs(line.wavelength - air) < SAME_NM
                    count.update(["known", "right" if right else "wrong" if line else "unnamed"])
                    mistakes.update([f"{air:.2f} as {line}"] if line and not right else [])
    report_lines(title, count, ", ".join(f"{name} ({n})" for name, n in mistakes.most_common(2)))
    return count


def report_lines(title: str, count: Counter[str], note: str = "") -> None:
    known = " | ".join(f"{count[k] / count['known']:.1%}" for k in ("right", "wrong", "unnamed"))
    fitting = f"{count['fitting'] / count['names']:.1%} of {count['names']:,}"
    print(f"| {title} | {fitting} | {count['known']:,} | {known} | {note} |", flush=True)


def score(title: str, cases: list[Case], show: bool) -> Counter[str]:
    count: Counter[str] = Counter(spectra=len(cases))
    wrong: Counter[str] = Counter()
    for case in cases:
        found = identify(case.wavelength, case.intensity).elements
        absent = set(found) - case.major - case.possible - GASES
        wrong.update(absent)
        count.update(named=len(set(found) - GASES), absent=len(absent), nameless=int(not found))
        count.update(major=len(case.major), found=len(case.major & set(found)))
        count.update(pure=int(case.pure), first=int(case.pure and set(found[:1]) == case.major))
        if show:
            missed = " ".join(sorted(case.major - set(found)))
            print(f"  {case.name}: {' '.join(found)} | absent {' '.join(absent)} | missed {missed}")
    report(title, count, ", ".join(f"{name} {n}" for name, n in wrong.most_common(4)))
    return count


def report(title: str, count: Counter[str], note: str = "") -> None:
    pairs = ("first", "pure"), ("absent", "named"), ("found", "major"), ("nameless", "spectra")
    shares = (f"{count[a] / count[b]:.1%} of {count[b]:,}" if count[b] else "–" for a, b in pairs)
    print(f"| {title} | {' | '.join(shares)} | {note} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="of the sets of single shots")
    parser.add_argument("--show", action="store_true", help="print each spectrum's elements")
    given = parser.parse_args()
    sets = {
        "Andor: Al, Cu, Fe and Ni shots": list(andor("train.npz", True))[:: given.every],
        "Andor: pure metals, other days": list(andor("later.npz", True)),
        "Andor: compounds and carbon": list(andor("later.npz", False)),
        "ChemiCam: copper alloy shots": list(chemicam("alloys"))[:: given.every],
        "ChemiCam: rock shots in seawater": list(chemicam("pellets"))[:: given.every],
        "CSA: rocks and minerals": list(csa()),
    }
    print("| set | main element first | named but absent | major found | no name | wrong most |")
    report("all", sum((score(*each, given.show) for each in sets.items()), Counter()))
    sets["Aceh: soils"] = list(soils())[:: given.every]
    files = {
        "Andor: Al, Cu, Fe and Ni shots": "andor_metals/train.npz",
        "ChemiCam: copper alloy shots": "chemicam/alloys_first.npz",
        "CSA: rocks and minerals": "csa_planetary/csa_planetary.npz",
        "Aceh: soils": "aceh_soils/soils.npz",
    }
    print("\n| set | names that fit | well-known peaks | right | wrong | unnamed | wrong most |")
    counts = (score_lines(title, sets[title], file) for title, file in files.items())
    report_lines("all", sum(counts, Counter()))


if __name__ == "__main__":
    main()
