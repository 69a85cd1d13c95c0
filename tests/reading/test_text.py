"""Text as people save it reads as clean text does, or is refused with the cause."""

import re
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from libsadapt.errors import InputError
from libsadapt.reading import ReadOptions, read, survey
from libsadapt.reading.grid import Grid, numbered_lines
from tests.reading import files
from tests.reading.files import AXIS, SHOTS, TEXT_FORMATS, lines, save

COLUMNS = list(zip(AXIS, *SHOTS, strict=True))
PAIRS = list(zip(AXIS, SHOTS[0], strict=True))


def separated(delimiter, mark=".", quote=""):
    def change(text):
        rows = [[cell.strip() for cell in re.split("[,;\t]", line)] for line in text.split("\n")]
        text = "\n".join(delimiter.join(quote + cell + quote for cell in row) for row in rows)
        return text.replace(".", mark)

    return change


FORMS = {
    "semicolons and decimal commas": separated(";", ","),
    "tabs": separated("\t"),
    "tabs and decimal commas": separated("\t", ","),
    "spaces": separated("   "),
    "spaces and decimal commas": separated(" ", ","),
    "padded commas": lambda text: "Date: 2025-01-06 10:00:00\n" + separated(",    ")(text),
    "bars": separated("|"),
    "quotes": separated(",", quote='"'),
    "quoted decimal commas": separated(",", ",", '"'),
    "trailing separators": lambda text: separated(";")(text).replace("\n", ";;\n"),
    "another locale's padding": lambda text: separated(",")(text).replace("\n", ";;\n"),
    "leading separators": lambda text: "," + separated(",")(text).replace("\n", "\n,"),
    "empty rows": lambda text: separated(",")(text).replace("\n", "\n\n,,,\n"),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows": lambda text: ("Gate: 5 µs\n" + text).replace("\n", "\r\n").encode("cp1252"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "title": lambda text: 'sep=;\nRun 12, "basalt; 3.5 mJ\n2024\n\n' + text,
    "settings below": lambda text: text + "\nGain:\t3600\nDelay,1.5\n100;ms\nEnd\n",
    "upper case": str.upper,
    "lower case": str.lower,
    "no last newline": lambda text: text.rstrip("\n"),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("format", TEXT_FORMATS, ids=lambda format: format[0].__name__)
def test_every_form_of_every_format(tmp_path, form, format):
    write, suffix, count, is_spot = format
    path = write(tmp_path / f"a{suffix}")
    spectra = read(save(path, FORMS[form](path.read_text())))
    assert_array_equal(spectra.wavelength, AXIS)
    assert_array_equal(spectra.rows(), SHOTS[:count])
    assert (spectra.shot is not None) == is_spot


@given(
    seed=st.integers(0, 1000),
    count=st.integers(1, 40),
    channels=st.integers(5, 200),
    scale=st.sampled_from([1e-4, 1, 1e3, 1e13]),
    style=st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), (" ", ".")]),
    layout=st.sampled_from(["rows", "columns"]),
    headed=st.booleans(),
)
def test_any_table_reads_back(
    tmp_path_factory, seed, count, channels, scale, style, layout, headed
):
    random = np.random.default_rng(seed)
    axis = 200 + np.cumsum(random.uniform(0.05, 0.1, channels))
    shots = random.normal(size=(count, channels)) * scale
    table = [["nm", *axis], *([f"s{k}", *shot] for k, shot in enumerate(shots))]
    table = table if headed else [row[1:] for row in table]
    text = lines(table if layout == "rows" else zip(*table, strict=True), style[0])
    spectra = read(save(tmp_path_factory.mktemp("table") / "a.csv", text.replace(".", style[1])))
    assert_array_equal(spectra.wavelength, axis)
    assert_array_equal(spectra.intensity[:], shots)


TABLES = {
    "numbered columns": lines([[0, 1, 2, 3], *COLUMNS]),
    "an empty corner": lines([["", 1, 2, 3], *COLUMNS]),
    "a size above": lines([[24, 4], *COLUMNS]),
    "a row of units": lines([["Wavelength", "a", "b", "c"], ["nm", *["counts"] * 3], *COLUMNS]),
    "pixels and wavelengths": lines([k, *row] for k, row in enumerate(COLUMNS)),
    "the axis last": lines([["a", "b", "c", "Wavelength"], *([*r[1:], r[0]] for r in COLUMNS)]),
    "an axis for each": lines([w, a, w, b, w, c] for w, a, b, c in COLUMNS),
    "a dark and a mean": lines([["nm", *"abc", "Dark", "mean"], *([*r, 1, 2] for r in COLUMNS)]),
    "a column of notes": lines([["nm", *"abc", "note"], *([*row, "ok"] for row in COLUMNS)]),
    "comments": lines([*COLUMNS[:9], ["# second detector"], *COLUMNS[9:]]),
    "thousands": lines(([w, *(f'"{v:,}"' for v in r)] for w, *r in COLUMNS)),
    "grouping spaces": lines(([w, *(f"{v:_}" for v in r)] for w, *r in COLUMNS), ";").replace(
        "_", " "
    ),
    "french thousands": lines(([w, *(f"{v:_}" for v in r)] for w, *r in COLUMNS), ";")
    .replace("_", "\u202f")
    .replace(".", ","),
    "a kinetic series": lines(pair for shot in SHOTS for pair in zip(AXIS, shot, strict=True)),
    "stated angstroms": lines([["Wavelength (Å)", *"abc"], *([w * 10, *r] for w, *r in COLUMNS)]),
    "bare rows": lines([AXIS, *SHOTS]),
    "numbered rows": lines([["", *AXIS], *([k, *shot] for k, shot in enumerate(SHOTS))]),
    "rows from R": lines([[f"X{w}" for w in AXIS], *([f"s{k}", *s] for k, s in enumerate(SHOTS))]),
    "rows headed in nm": lines([[f"{w} nm" for w in AXIS], *SHOTS]),
    "rows under pixels": lines([["pixel", *range(24)], ["nm", *AXIS], *(["a", *s] for s in SHOTS)]),
    "rows and a total": lines([["id", *AXIS], *(["a", *s] for s in SHOTS), ["Total", *SHOTS[0]]]),
    "pasted rows": lines([AXIS, *SHOTS[:2], AXIS, SHOTS[2]]),
}


@pytest.mark.parametrize("table", TABLES)
def test_tables_of_many_shapes(tmp_path, table):
    spectra = read(save(tmp_path / "a.csv", TABLES[table]))
    assert_allclose(spectra.wavelength, AXIS, rtol=1e-12)
    assert_array_equal(spectra.rows(), SHOTS)


def replaced(rows, row, column, cell):
    rows = [list(cells) for cells in rows]
    rows[row][column] = cell
    return lines(rows)


ROWS = [AXIS, *SHOTS]
FAULTS = [
    (replaced(COLUMNS, 5, 2, "1O3"), "line 6 has '1O3' in cell 3"),
    (replaced(PAIRS, 0, 1, "#REF!"), "line 1 has '#REF!'"),
    (replaced(COLUMNS, 5, 0, "x"), "line 6 has no wavelength"),
    (replaced(COLUMNS, 5, 0, "#N/A"), "line 6 has no wavelength"),
    (replaced(COLUMNS, 1, 0, ""), "line 2 has no wavelength"),
    (replaced(COLUMNS, 0, 0, "NaN"), "line 1 has 'NaN' where its wavelength"),
    (replaced(COLUMNS, 0, 0, "about 240"), "line 1 has 'about 240' where its wavelength"),
    (replaced(COLUMNS, 23, 0, ""), "line 24 has '' where its wavelength"),
    (replaced(COLUMNS, 5, 0, 2406.25), "2406.25 lies between"),
    (replaced(COLUMNS, 5, 2, "1,5"), "line 6 has more numbers"),
    (lines([*COLUMNS[:-1], COLUMNS[-1][:2]]), "line 24 is cut short"),
    (lines([*PAIRS[:-1], PAIRS[-1][:1]]), "line 24 is cut short"),
    (lines([*ROWS[:-1], SHOTS[2, :9]]), "line 4 is cut short"),
    (lines([*ROWS[:-1], SHOTS[2, :2]]), "line 4 is cut short"),
    (replaced(ROWS, 2, 7, "oops"), "line 3 has 'oops' in cell 8"),
    (replaced(ROWS, 2, 7, "1,5"), "line 3 has more numbers"),
    (replaced(ROWS, 0, 3, "x"), "break in its wavelengths"),
    (replaced(ROWS, 0, 0, "NaN"), "break in its wavelengths"),
    (lines([["nm", "a", "nm", "b"], *([w, a, w + 9, a] for w, a in PAIRS)]), "different axis"),
    (lines([w, a, w + 9, a] for w, a in PAIRS), "different axis"),
    (lines([["Wavenumber", "a"], *PAIRS]), "wavenumbers"),
    (lines([["Pixel", "a"], *([500 + k, 1.5] for k in range(30))]), "pixel numbers"),
    (lines(zip(SHOTS[0])), "no column or row of wavelengths"),
    (lines(PAIRS).replace(".", ","), "no column or row of wavelengths"),
]


@pytest.mark.parametrize(("text", "cause"), FAULTS, ids=[cause for _, cause in FAULTS])
def test_faults_are_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=rf"a\.csv: .*{re.escape(cause)}"):
        read(save(tmp_path / "a.csv", text))


@pytest.mark.parametrize("cell", ["", "NaN", "n/a"])
@pytest.mark.parametrize("layout", ["rows", "columns"])
def test_a_missing_value_spoils_only_its_spectrum(tmp_path, cell, layout):
    text = replaced(ROWS, 3, 23, cell) if layout == "rows" else replaced(COLUMNS, 23, 3, cell)
    (recording,) = survey(save(tmp_path / "a.csv", text))
    assert np.argwhere(np.isnan(recording.spectra.rows())).tolist() == [[2, 23]]
    assert recording.notices == ("values are missing in 1 of its spectra",)


def test_a_comma_that_may_mark_thousands_is_not_guessed(tmp_path):
    path = save(tmp_path / "a.txt", lines(([300 + k, "1,234"] for k in range(20)), "\t"))
    with pytest.raises(InputError, match=r"1,234.*--decimal"):
        read(path)
    assert read(path, options=ReadOptions(decimal="point")).intensity[0, 0] == 1234
    assert read(path, options=ReadOptions(decimal="comma")).intensity[0, 0] == 1.234


def test_a_table_that_could_run_either_way_is_not_guessed(tmp_path):
    table = 300.5 + np.add.outer(2 * np.arange(9), np.arange(10))
    path = save(tmp_path / "a.csv", lines(table))
    with pytest.raises(InputError, match="--layout"):
        read(path)
    assert_array_equal(read(path, options=ReadOptions(layout="rows")).rows(), table[1:])
    assert_array_equal(read(path, options=ReadOptions(layout="columns")).rows(), table.T[1:])


def test_an_export_with_too_few_channels_says_so(tmp_path, said):
    path = files.ocean_columns(tmp_path / "a.txt")
    read(save(path, path.read_text().replace("Spectrum: 24", "Spectrum: 2048")))
    assert "has 24 channels, but its preamble says 2,048" in said.text


def test_rows_carry_their_labels_samples_and_oxides(tmp_path):
    about = [["007", "Grès", 91.5], ["007", "GRÈS", "<0.5"], ["8", "", "-"]]
    rows = [[*cells[:2], *shot, cells[2]] for cells, shot in zip(about, SHOTS, strict=True)]
    text = lines([["Sample ID", "Class", *AXIS, "SiO2"], *rows])
    spectra = read(save(tmp_path / "a.csv", text.encode("cp1252")))
    assert_array_equal(spectra.rows(), SHOTS)
    assert spectra.label.tolist() == ["Grès", "Grès", ""]
    assert spectra.sample.tolist() == ["007", "007", "8"]
    assert_array_equal(spectra.composition, [[91.5], [0.25], [np.nan]])


def test_beside_an_intensity_other_columns_are_not_spectra(tmp_path):
    text = lines([["nm", "raw", "Intensity (a.u.)", "SNR"], *COLUMNS])
    (recording,) = survey(save(tmp_path / "a.csv", text))
    assert_array_equal(recording.spectra.rows(), SHOTS[1:2])
    assert recording.notices == ("left out as not being shots: raw, SNR",)


def test_columns_carry_their_labels(tmp_path):
    text = lines([["nm", "a", "b", "c"], ["label", "Cu", "Na", "Cu"], *COLUMNS])
    assert read(save(tmp_path / "a.csv", text)).label.tolist() == ["Cu", "Na", "Cu"]


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (2, 3, 0, 1), (1, 2, 3, 0)])
@pytest.mark.parametrize("samples", [["7", "8", "9"], ["B1", "B2", "G1"]])
def test_a_long_table_keeps_its_samples_and_labels(tmp_path, order, samples):
    table = [("sample", "label", "wavelength", "counts")]
    for sample, label, shot in zip(samples, "xxy", SHOTS, strict=True):
        table += [(sample, label, *pair) for pair in zip(AXIS, shot, strict=True)]
    spectra = read(save(tmp_path / "a.csv", lines([row[k] for k in order] for row in table)))
    assert_array_equal(spectra.wavelength, AXIS)
    assert_array_equal(spectra.rows(), SHOTS)
    assert (spectra.sample.tolist(), spectra.label.tolist()) == (samples, [*"xxy"])
    assert spectra.shot is None


def test_a_long_table_of_numbered_shots_is_one_spot(tmp_path):
    table = [(k + 1, *pair) for k in range(3) for pair in zip(AXIS, SHOTS[k], strict=True)]
    spectra = read(save(tmp_path / "a.csv", lines([("shot", "nm", "counts"), *table])))
    assert_array_equal(spectra.rows(), SHOTS)
    assert spectra.shot.tolist() == [0, 1, 2]


@given(
    st.sampled_from(["\t", ";", ",", " ", "|"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["7", "", "nan", "1e3", "−2", "x", '"5"', "1_0", "#3", "4 5"]),
    st.booleans(),
    st.integers(0, 149),
)
def test_parsing_in_bulk_changes_no_number(delimiter, newline, cell, commas, row):
    rows = [[f"{300 + k / 8}", f"{k % 7 - 2.5}", str(k)] for k in range(150)]
    rows[row][1] = cell
    text = newline.join(["Title", "", *map(delimiter.join, rows), "End"])
    text = text.replace(".", ",") if commas and delimiter != "," else text

    def parsed():
        grid = Grid(Path("a.txt"), numbered_lines(text), ReadOptions())
        table = grid.table(np.arange(len(grid)), 4)
        return table, grid.column(1), grid.counts, grid.widths, grid.words, grid.line(151)

    with patch.object(Grid, "_in_bulk", return_value=None):
        singly = parsed()
    np.testing.assert_equal(parsed(), singly)
    assert singly[-1] == 153
