"""The app's reader of two-column text, on the JVM."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.android.workstation import App, AppError

WAVELENGTH = np.round(np.linspace(240, 850, 300), 3)
INTENSITY = np.round(np.random.default_rng(0).normal(900, 2000, 300), 3)
SWAP_MARKS = str.maketrans(".,", ",.")


@pytest.fixture(scope="module")
def read(harness, tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    app = App(harness, "", folder)

    def columns(content):
        (folder / "file").write_bytes(content if isinstance(content, bytes) else content.encode())
        return app.read_text(folder / "file")

    yield columns
    app.kill()


def lines(form="{}\t{}", wavelength=WAVELENGTH, intensity=INTENSITY):
    return [form.format(*row) for row in zip(wavelength.tolist(), intensity.tolist(), strict=True)]


def text(*arguments, **columns):
    return "\n".join(lines(*arguments, **columns)) + "\n"


def with_line(number, line):
    changed = lines()
    changed[number - 1] = line.format(WAVELENGTH[number - 1])
    return "\n".join(changed)


ORDINARY = {
    "commas": text("{}, {}"),
    "aligned": text("{:12.3f}{:14.3f}  "),
    "exponents": text("{:.6E} {:+.7e}"),
    "decimal commas": text("{};{}").replace(".", ","),
    "decimal commas and spaces": text("{} {}").replace(".", ","),
    "decimal commas in quotes": text('"{}","{}"').replace(".", ","),
    "decimal commas, then comma and space": text("{}| {}").replace(".", ",").replace("|", ","),
    "thousands": text("{}\t{:,}"),
    "thousands in quotes": text('{},"{:,}"'),
    "German thousands": text("{};{:,}").translate(SWAP_MARKS),
    "French thousands": text("{};{:,}").replace(",", "\u202f").replace(".", ","),
    "intensity first": text("{1},{0}"),
    "full-width digits": text().replace("2", "２"),
    "true minus": text().replace("-", "−"),
    "byte order mark": "\ufeff" + text(),
    "old Mac": text().replace("\n", "\r"),
    "empty columns and rows": text(",{},{},,\r\n,,,,\r"),
    "Windows heading": ("Wellenlänge;Zähler (µW)\n" + text("{};{}")).encode("cp1252"),
    "preamble and footer": "Scans\t5\n2048\t1\nChannel 1\n>>>Begin<<<\n" + text() + "Sum\t12\n",
    "comments": "# 1\t2\n" + text().replace("\n", "\n# a remark\n", 3),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_files_are_read_exactly(read, name):
    wavelength, intensity = read(ORDINARY[name])
    np.testing.assert_array_equal(wavelength, WAVELENGTH)
    np.testing.assert_array_equal(intensity, INTENSITY.astype("f4"))


@pytest.mark.parametrize(
    "axis",
    [WAVELENGTH[::-1], np.r_[WAVELENGTH[:200], WAVELENGTH[180:280]], np.arange(300, 600)],
    ids=["descending", "overlapping detectors", "whole nanometres"],
)
def test_axes_are_passed_on_as_recorded(read, axis):
    np.testing.assert_array_equal(read(text("{} {:.1f}", wavelength=axis))[0], axis)


REFUSED = {
    "": "is empty",
    "Some notes\n" * 20: "does not have two columns",
    text("{}\t{}\t7"): "more than two columns",
    text("{},{}").replace(".", ","): "more than two columns",
    text("{0}", wavelength=WAVELENGTH / 10 + 300).replace(".", ","): "neither column",
    text(wavelength=INTENSITY): "neither column runs one way",
    text("{},{},a note"): "more than two columns",
    with_line(1, "\t7"): "line 1 ",
    with_line(1, "about {}\t7"): "line 1 ",
    with_line(300, "#VALUE!\t7"): "line 300",
    with_line(150, "#N/A\t7"): "line 150",
    text(wavelength=np.arange(300) * 4): "pixel numbers",
    text(wavelength=WAVELENGTH * 10): "not wavelengths in nm",
    text(wavelength=WAVELENGTH / 1000): "not wavelengths in nm",
    "Raman shift (cm-1)\tCounts\n" + text(): "not wavelengths in nm",
    "Pixel\tCounts\n" + text(wavelength=np.arange(200, 500)): "not wavelengths in nm",
    text() * 2: "begin again",
    text() + "Second\n" + text(): r"line 301 \(Second\)",
    with_line(100, "{}\t"): r"line 100 \(441.973\) is among the rows",
    with_line(299, "{}\t#N/A"): "line 299",
    with_line(1, "{}\t12,5"): "line 1 ",
    with_line(50, "33.9\t7"): "line 50 .* out of order",
    text("{};{:,.0f}", wavelength=np.arange(300, 600)): "for decimals or for thousands",
    text().encode("utf-16"): "Save it as CSV",
}


@pytest.mark.parametrize(("content", "cause"), REFUSED.items(), ids=range(len(REFUSED)))
def test_what_could_be_misread_is_refused(read, content, cause):
    with pytest.raises(AppError, match=cause):
        read(content)


def test_a_value_that_is_not_a_number_reaches_the_runtime(read):
    assert np.flatnonzero(np.isnan(read(with_line(7, "{}\tNaN"))[1])).tolist() == [6]


@given(
    delimiter=st.sampled_from([",", ", ", ";", "\t", " ", " | "]),
    places=st.tuples(st.integers(0, 4), st.integers(0, 4)),
    scale=st.sampled_from([0.01, 1, 1000]),
    style=st.tuples(st.booleans(), st.booleans(), st.booleans()),
)
def test_no_mix_of_habits_is_misread(read, delimiter, places, scale, style):
    grouped, decimal_comma, quoted = style
    columns = np.round(WAVELENGTH, places[0]), np.round(INTENSITY * scale, places[1])
    cells = f"{{:.{places[0]}f}}", f"{{:{',' * grouped}.{places[1]}f}}"
    content = text("@".join(f'"{cell}"' if quoted else cell for cell in cells), *columns)
    content = content.translate(SWAP_MARKS if decimal_comma else {}).replace("@", delimiter)
    try:
        wavelength, intensity = read(content)
    except AppError:
        assert places[0] == 0 or (delimiter == "," and not quoted and (grouped or decimal_comma))
    else:
        np.testing.assert_array_equal(wavelength, columns[0])
        np.testing.assert_array_equal(intensity, columns[1].astype("f4"))


@pytest.mark.parametrize("name", ["0_Acquisition0001.asc", "1us4095mcp1.asc", "Alloy.csv"])
def test_real_exports(read, shared, name):
    folder = shared / "data/instrument_files"
    expected = json.loads((folder / "expected.json").read_text())[name]
    wavelength, intensity = read((folder / name).read_bytes())
    assert len(wavelength) == expected["channels"]
    assert wavelength[intensity.argmax()] == pytest.approx(
        expected["peak_nm_of_first_spectrum"], abs=1e-3
    )
    assert intensity.sum(dtype="f8") == pytest.approx(expected["sum_of_all"], rel=1e-5)
