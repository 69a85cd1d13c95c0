"""Only shots become spectra, in the layouts that instruments and their programs write."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from libsadapt.errors import InputError
from libsadapt.reading import ReadOptions, read, read_each, survey
from tests.reading import files
from tests.reading.files import lines, save

LAYOUTS = Path(__file__).parent / "layouts"
EXPECTED = json.loads((LAYOUTS / "expected.json").read_text())
CORRECTED = {"raw_and_corrected.csv": 57036.0}

AXIS = 380 + 0.125 * np.arange(200)
DARK, *NOISE = np.random.default_rng(0).integers(195, 205, (4, 200)).astype(float)
SHOTS = NOISE + np.round(np.outer([9, 5, 7], 1000 * np.exp(-(((AXIS - 393.4) / 0.2) ** 2))))
BASELINE = np.round(200 + 50 * np.sin(np.arange(200) / 60), 2)


@pytest.mark.parametrize("name", [name for name in EXPECTED if "channels" in EXPECTED[name]])
def test_each_layout_gives_its_values(name):
    expected, spectra = EXPECTED[name], read(LAYOUTS / name)
    assert spectra.intensity.shape == (expected["spectra"], expected["channels"])
    ends = [expected["first_nm"], expected["last_nm"]]
    assert_allclose(spectra.wavelength[[0, -1]], ends, atol=1e-3)
    assert spectra.rows()[0].sum() == pytest.approx(CORRECTED.get(name, expected["sum_first"]))
    if "shot" in expected:
        assert spectra.shot.tolist() == expected["shot"]


def test_a_concentrations_heading_is_an_analyte():
    folder = LAYOUTS / "conc_heading"
    spectra = read(folder / "spectra", options=ReadOptions(labels=folder / "labels.csv"))
    assert spectra.oxides == ("Na_ppm",)
    wanted = EXPECTED["conc_heading"]["composition_wt_percent"]
    assert_allclose(spectra.contents(["Na"])[:, 0], wanted, rtol=1e-6)


def table(folder, headings, *columns):
    rows = [["Wavelength", *headings]] * bool(headings) + [*zip(AXIS, *columns, strict=True)]
    return save(folder / "a.csv", lines(rows, ";"))


EXTRAS = {
    "Pixel": np.arange(200),
    "Wavenumber (1/cm)": 1e7 / AXIS,
    "Wavelength (vacuum)": AXIS * 1.0003,
    "Intensity (dark)": DARK,
    "DarkCounts": DARK,
    "baseline": BASELINE,
    "Reference": SHOTS[0] + 30_000,
    "Mean": SHOTS.mean(axis=0),
    "Std. dev.": SHOTS.std(axis=0),
    "MAX": SHOTS.max(axis=0),
    "Absorbance #1": ["#DIV/0!"] + [0.5] * 199,
    "Frame": np.ones(200),
}


@given(
    stem=st.sampled_from(["shot{}", "Line {}", "Intensity {}", "Raw data #{}", "{}", "B{}"]),
    count=st.integers(1, 3),
    extras=st.lists(st.sampled_from([*EXTRAS]), min_size=1, unique=True),
)
def test_what_stands_beside_the_shots_is_left_out_and_named(tmp_path_factory, stem, count, extras):
    extras.sort(key=lambda name: not name.startswith("Wavelength"))
    before, after = extras[: 1 + len(extras) // 2], extras[1 + len(extras) // 2 :]
    headings = [*before, *(stem.format(k + 1) for k in range(count)), *after]
    columns = [*map(EXTRAS.get, before), *SHOTS[:count], *map(EXTRAS.get, after)]
    (recording,) = survey(table(tmp_path_factory.mktemp("table"), headings, *columns))
    assert_array_equal(recording.spectra.rows(), SHOTS[:count])
    assert recording.notices == (f"left out as not being shots: {', '.join(extras)}",)


@pytest.mark.parametrize("headings", [[], ["Medida", "Oscuro"]])
@pytest.mark.parametrize("other", [DARK, BASELINE])
def test_columns_of_unlike_shapes_are_not_guessed(tmp_path, headings, other):
    path = table(tmp_path, headings, SHOTS[0], other)
    with pytest.raises(InputError, match=r"(Medida, Oscuro|column 2, column 3)\. .*--columns"):
        read(path)
    for columns, wanted in (("2", SHOTS[:1]), ("2-3", [SHOTS[0], other]), ("*", [SHOTS[0], other])):
        assert_allclose(read(path, options=ReadOptions(columns=columns)).rows(), wanted)


def test_a_column_that_follows_from_the_others_is_no_shot(tmp_path):
    for derived in (SHOTS.mean(axis=0).round(1), SHOTS[0] - DARK):
        with pytest.raises(InputError, match="not all spectra of one kind"):
            read(table(tmp_path, [], *SHOTS, DARK, derived))
    assert len(read(table(tmp_path, [], *np.outer([1, 2, 3], SHOTS[0])))) == 3


def test_measured_shots_need_no_headings(tmp_path, shared):
    for name in ("chemicam/alloys_first", "chemicam/pellets_first", "csa_planetary/csa_planetary"):
        spectra = read(shared / f"data/{name}.npz")
        shots, axis = spectra.rows(0, 12)[:, :1024], spectra.wavelength[:1024]
        assert len(read(save(tmp_path / "a.txt", lines(zip(axis, *shots, strict=True))))) == 12


def test_a_mean_is_read_where_there_are_no_shots(tmp_path):
    path = table(tmp_path, ["mean", "std", "n"], SHOTS[0], SHOTS[1], np.full(200, 30))
    assert_array_equal(read(path).rows(), SHOTS[:1])


def test_headings_that_spaces_run_together_are_not_passed_over(tmp_path):
    text = "nm Raw data Dark Subtracted\n" + lines(zip(AXIS, *SHOTS[:2], strict=True), " ")
    with pytest.raises(InputError, match="line 1 does not line up"):
        read(save(tmp_path / "a.txt", text))
    assert len(read(tmp_path / "a.txt", options=ReadOptions(columns="3"))) == 1


def test_each_of_oceans_blocks_is_a_scan(tmp_path):
    text = files.ocean_columns(tmp_path / "a.txt").read_text()
    assert read(save(tmp_path / "a.txt", 2 * text)).shot.tolist() == [0, 1]


def test_a_misfire_among_like_headings_or_many_columns_stays(tmp_path):
    assert len(read(table(tmp_path, ["B1", "B2"], SHOTS[0], DARK))) == 2
    assert len(read(table(tmp_path, [], *SHOTS, DARK, 0 * DARK))) == 5


@pytest.mark.parametrize("names", [["Au", "Y", "I"], ["Std 1", "Sample 1", "dark basalt"]])
def test_names_of_materials_are_not_taken_for_other_things(tmp_path, names):
    (recording,) = survey(table(tmp_path, names, *SHOTS))
    assert recording.spectra.spectrum_name.tolist() == names
    assert "took each of these as a spectrum" in recording.notices[0]


def test_columns_are_chosen_by_heading():
    path = LAYOUTS / "bwtek_export.txt"
    assert read(path, options=ReadOptions(columns="raw data*")).rows().sum() == 121116
    with pytest.raises(InputError, match="no column Rwa; it has Wavenumber, Raman Shift"):
        read(path, options=ReadOptions(columns="Rwa"))


def blocks(folder, headers, shots, axes=(AXIS,) * 3):
    parts = zip(headers, axes, shots, strict=False)
    text = "".join(header + "\n" + lines(zip(axis, shot), "\t") for header, axis, shot in parts)  # noqa: B905
    return save(folder / "a.txt", text)


@pytest.mark.parametrize("header", ["[{}]", "# Title: {}\n# Gain: 3", "Wavelength\t{}"])
def test_a_dark_block_is_no_shot(tmp_path, header):
    headers = [header.format(name) for name in ("basalt", "Dark", "granite")]
    spectra = read(blocks(tmp_path, headers, [SHOTS[0], DARK, SHOTS[1]]))
    assert_array_equal(spectra.rows(), SHOTS[:2])
    assert (spectra.spectrum_name.tolist(), spectra.shot) == (["basalt", "granite"], None)


def test_blocks_that_differ_only_in_time_are_one_spot(tmp_path):
    headers = [f"Frame {k}\nDate: 2025-01-06 10:00:0{k}" for k in range(3)]
    spectra = read(blocks(tmp_path, headers, SHOTS))
    assert (spectra.shot.tolist(), spectra.fired[2]) == ([0, 1, 2], "2025-01-06T10:00:02")


@pytest.mark.parametrize("header", ["", "[Data]"])
@pytest.mark.parametrize("second", [AXIS + 0.05, AXIS[:120]])
def test_a_block_on_another_axis_is_no_second_detector(tmp_path, header, second):
    with pytest.raises(InputError, match=r"line 20\d starts a spectrum"):
        read(blocks(tmp_path, [header] * 2, SHOTS, [AXIS, second]))


def test_a_table_of_peaks_below_the_spectrum_is_left_out(tmp_path):
    peaks = [["[Peaks]"], *([390 + k, 900] for k in range(6)), ["[Axis]"], AXIS, SHOTS[0]]
    (recording,) = survey(
        save(tmp_path / "a.csv", lines([*zip(AXIS, SHOTS[0], strict=True), *peaks]))
    )
    assert_array_equal(recording.spectra.rows(), SHOTS[:1])
    assert recording.notices == ("left out the numbers from line 202 on",)


def test_rows_that_are_not_shots(tmp_path):
    rows = [["Wavelength", *AXIS], ["Dark", *DARK], ["Raw", *SHOTS[0]], ["Processed", *SHOTS[1]]]
    assert_array_equal(read(save(tmp_path / "a.csv", lines(rows))).rows(), SHOTS[1:2])
    with pytest.raises(InputError, match="line 3 is a second, different axis"):
        read(save(tmp_path / "a.csv", lines([AXIS, SHOTS[0], AXIS + 1, SHOTS[1]])))


@pytest.mark.parametrize("corner", [["", ""], [0, 0], [], ["X (mm)", "Y (mm)"], "long"])
def test_a_map_keeps_its_places(tmp_path, corner):
    places = [[0.5, 2], [0.5, 2.25], [-1, 2]]
    rows = [[*corner, *AXIS], *([*xy, *shot] for xy, shot in zip(places, SHOTS, strict=True))]
    if corner == "long":
        rows = [[*row[:2], *pair] for row in rows[1:] for pair in zip(AXIS, row[2:], strict=True)]
        rows.insert(0, ["#X", "#Y", "#Wave", "#Intensity"])
    spectra = read(save(tmp_path / "a.txt", lines(rows, "\t").replace(".", ",")))
    assert_array_equal(spectra.rows(), SHOTS)
    assert_array_equal(np.c_[spectra.x, spectra.y], places)
    assert (spectra.oxides, spectra.shot) == ((), None)


@pytest.mark.parametrize(
    ("written", "fired"),
    [
        ("Fri Nov 13 09:19:34 CST 2015", "2015-11-13T09:19:34"),
        ("13.11.2015 09:19", "2015-11-13T09:19:00"),
        ("2015-02-01T09:19:34+01:00", "2015-02-01T09:19:34+01:00"),
        ("1447427974107", "2015-11-13T15:19:34.107+00:00"),
        ("01/02/2015 09:19", ""),
        ("09:19:34", ""),
    ],
)
def test_rows_carry_their_name_site_and_time(tmp_path, written, fired):
    rows = [["Name", "Site", "Date", *AXIS], ["a", "pit", written, *SHOTS[0]]]
    spectra = read(save(tmp_path / "a.csv", lines(rows)))
    assert (spectra.spectrum_name[0], spectra.site[0]) == ("a", "pit")
    assert ("" if spectra.fired is None else spectra.fired[0]) == fired


def test_andors_tracks_are_no_series(tmp_path):
    text = lines(zip(AXIS, *SHOTS[:2], strict=True))
    assert read(save(tmp_path / "a.asc", "Rate (MHz):,1\n" + text)).shot.tolist() == [0, 1]
    assert read(save(tmp_path / "a.asc", text + "\nReadout Mode: Multi-Track\n")).shot is None


def test_only_a_kinetic_series_vouches_for_unheaded_columns(tmp_path):
    text = lines(zip(range(200), AXIS, 1e7 / AXIS, DARK, SHOTS[0], strict=True))
    with pytest.raises(InputError, match="one kind: column 4, column 5"):
        read(save(tmp_path / "a.asc", text))
    text = lines(zip(AXIS, DARK, SHOTS[0], strict=True)) + "\nAcquisition Mode: Kinetics\n"
    assert_array_equal(read(save(tmp_path / "a.asc", text)).rows(), [DARK, SHOTS[0]])


def either_way(folder, layout, names, spectra):
    if layout == "columns":
        return table(folder, names, *spectra)
    rows = ([name, *values] for name, values in zip(names, spectra, strict=True))
    return save(folder / "a.csv", lines([["sample", *AXIS], *rows]))


@pytest.mark.parametrize("layout", ["rows", "columns"])
@pytest.mark.parametrize(
    "names",
    [
        "limestone,raw meal,clinker",
        "Cu 5 percent,Cu 10 percent,pure Cu",
        "limestone,raw meal,processed meal",
        "ABS,PP,PE",
        "SD-1,SD-2,BHVO-2",
        "basalt,dark basalt,Scan 1",
        "Reference 1,Reference 2,Basalt",
        "Intensity,Intensity.1,Intensity.2",
        "Sample,Sample.1,Sample_2",
        "Mean 1,Mean 2,Mean 3",
    ],
)
def test_no_sample_is_lost_to_a_word_in_a_name(tmp_path, layout, names):
    spectra = read(either_way(tmp_path, layout, names.split(","), SHOTS))
    assert_array_equal(spectra.rows(), SHOTS)
    assert spectra.spectrum_name.tolist() == names.split(",")


@pytest.mark.parametrize("layout", ["rows", "columns"])
@pytest.mark.parametrize(
    ("names", "others"),
    [
        ("a,b,c", "StdDev,Variance,RSD,Max"),
        ("A 1,A 2,A 3", "A dark"),
        ("A 1,A 2,A 3", "A_mean,A_std"),
        ("basalt mean,shale mean,granite", "basalt std,shale std"),
        ("a corrected,b corrected,c corrected", "a raw,b raw,c raw"),
    ],
)
def test_a_samples_statistics_and_darks_are_left_out(tmp_path, layout, names, others):
    extras = [DARK if "dark" in name else SHOTS.std(axis=0) for name in others.split(",")]
    path = either_way(tmp_path, layout, f"{names},{others}".split(","), [*SHOTS, *extras])
    (recording,) = survey(path)
    assert_array_equal(recording.spectra.rows(), SHOTS)
    assert recording.notices[-1] == "left out as not being shots: " + others.replace(",", ", ")


def test_a_reference_among_samples_is_one(tmp_path):
    assert len(read(either_way(tmp_path, "rows", ["Reference", "a", "b"], SHOTS))) == 3


@pytest.mark.parametrize("names", ["Sample,basalt", "raw,clinker", "Cu,Cu std", "Raw ADC,Net ADU"])
def test_what_may_be_a_name_or_a_kind_is_not_guessed(tmp_path, names):
    with pytest.raises(InputError, match="one kind: " + names.replace(",", ", ")):
        read(table(tmp_path, names.split(","), *SHOTS[:2]))


@pytest.mark.parametrize("second", [SHOTS[0] - BASELINE, SHOTS.std(axis=0) / 2 + 1])
def test_an_unheaded_correction_or_deviation_is_no_second_shot(tmp_path, second):
    with pytest.raises(InputError, match="one kind: column 2, column 3"):
        read(table(tmp_path, [], SHOTS[0], second))
    assert len(read(table(tmp_path, [], *SHOTS[:2]))) == 2


def test_a_lone_kind_is_checked_too(tmp_path):
    pixels = save(tmp_path / "pixels.txt", lines(enumerate(SHOTS[0])))
    path = table(tmp_path, ["Pixel"], np.arange(200))
    with pytest.raises(InputError, match="no intensities, only Pixel"):
        read(path)
    assert_array_equal(read(pixels, options=ReadOptions(wavelengths=path)).wavelength, AXIS)
    for names in (["Dark"], ["Dark1", "Dark2", "Dark3"]):
        (recording,) = survey(table(tmp_path, names, *NOISE[: len(names)]))
        assert recording.notices[0].startswith(f"read {', '.join(names)} for want of")


@pytest.mark.parametrize("names", [["Intensity"], ["Intensity", "Dark"]])
def test_every_pattern_must_find_a_column(tmp_path, names):
    with pytest.raises(InputError, match="no column Typo; it has Intensity"):
        read(
            table(tmp_path, names, *SHOTS[: len(names)]),
            options=ReadOptions(columns="Intensity,Typo"),
        )


def test_blocks_are_chosen_by_number(tmp_path):
    spectra = read(blocks(tmp_path, [""] * 3, SHOTS), options=ReadOptions(columns="2-3"))
    assert_array_equal(spectra.rows(), SHOTS[1:])


@pytest.mark.parametrize(("shot", "fields"), [(0, {"label": ["basalt"]}), (1, {})])
def test_a_file_that_says_more_than_its_namesake_is_no_twin(tmp_path, shot, fields):
    table(tmp_path, [], SHOTS[0])
    np.savez(tmp_path / "a.npz", wavelength=AXIS, intensity=SHOTS[[shot]], **fields)
    assert_array_equal(read(tmp_path).rows(), SHOTS[[0, shot]])


def test_a_damaged_file_of_a_numbered_series_stops_a_folder(tmp_path):
    text = lines(zip(AXIS, SHOTS[0], strict=True))
    save(tmp_path / "S.1", text)
    save(tmp_path / "notes.log", spoilt := text.replace("390.0,", "390.0,x"))
    assert len(read(tmp_path)) == 1
    save(tmp_path / "S.2", spoilt)
    with pytest.raises(InputError, match=r"S\.2: line 81"):
        read(tmp_path)


def test_sheets_of_other_spectra_are_chosen(tmp_path):
    sheets = ([["nm", "counts"], *zip(AXIS, shot, strict=True)] for shot in SHOTS[:2])
    path = files.workbook(tmp_path / "a.xlsx", [["notes"]], *sheets)
    with pytest.raises(InputError, match="on Sheet1, Sheet2; choose with --sheet"):
        read(path)
    assert_array_equal(read(path, options=ReadOptions(sheet="sheet2")).rows(), SHOTS[1:2])
    assert_array_equal(read(path, options=ReadOptions(sheet="2-3")).rows(), SHOTS[:2])
    with pytest.raises(InputError, match="no sheet Data, but Sheet, Sheet1"):
        read(path, options=ReadOptions(sheet="Data"))


def test_a_folder_counts_each_measurement_once(tmp_path, said):
    for name in ("a.txt", "a.SSM", "a.txt.bak", "b.drk", "c.001", "c.002"):
        files.sciaps(tmp_path / name)
    save(tmp_path / "d.ProcSpec", b"PK\3\4" + bytes(range(256)))
    assert [Path(source).name for source in read(tmp_path).source] == ["a.txt", "c.001", "c.002"]
    for notice in ("a.SSM: has its export", "b.drk: is named as", "an Ocean Insight binary"):
        assert notice in said.text


def test_nuls_among_the_numbers_are_damage(tmp_path):
    text = lines(zip(AXIS, SHOTS[0], strict=True))
    with pytest.raises(InputError, match=r"a\.csv: line \d+"):
        read(save(tmp_path / "a.csv", text[:1000] + "\0" * 64 + text[1064:]))


@pytest.mark.parametrize("layout", ["rows", "columns"])
def test_too_many_channels_are_refused_before_they_are_parsed(tmp_path, monkeypatch, layout):
    monkeypatch.setattr("libsadapt.reading.grid.MOST_CHANNELS", 150)
    monkeypatch.setattr("libsadapt.reading.grid.PREAMBLE_LINES", 9)
    rows = [AXIS, SHOTS[0]] if layout == "rows" else zip(AXIS, SHOTS[0], strict=True)
    with pytest.raises(InputError, match="more channels than the limit of 150"):
        read(save(tmp_path / "a.csv", lines(rows)))
    assert len(read(blocks(tmp_path, [""] * 3, SHOTS, [AXIS[:100]] * 3))) == 3


@pytest.mark.parametrize("unit", ["auto", "angstrom"])
def test_wavenumbers_are_never_taken_for_angstroms(unit):
    with pytest.raises(InputError, match=r"in wavenumbers\. Export it in nm"):
        read(LAYOUTS / "wavenumber_label.spc", options=ReadOptions(unit=unit))


@pytest.mark.parametrize("heading", ["Sum", "Sum(calc)"])
def test_a_simulation_is_its_sum_and_says_what_it_is(tmp_path, heading):
    ions = [[value if value > 300 else "" for value in shot] for shot in SHOTS[1:]]
    spectra = read(table(tmp_path, [heading, "Ca I (2.0e-01)", "Ca II (8.0e-01)"], SHOTS[0], *ions))
    assert_array_equal(spectra.rows(), SHOTS[:1])
    assert spectra.simulated


def test_a_simulation_with_its_columns_reversed_or_its_first_wavelength_spoilt(tmp_path):
    rows = [line.split(",") for line in (LAYOUTS / "sum_and_ions.csv").read_text().splitlines()]
    turned = read(save(tmp_path / "a.csv", lines([row[::-1] for row in rows])))
    assert_array_equal(turned.rows(), read(LAYOUTS / "sum_and_ions.csv").rows())
    rows[1][0] = "#VALUE!"
    with pytest.raises(InputError, match="line 2 has '#VALUE!' where its wavelength should be"):
        read(save(tmp_path / "a.csv", lines(rows)))


def test_beside_pixel_numbers_a_file_keeps_its_own_wavelengths(tmp_path):
    given, own = np.linspace(200, 900, 64), np.linspace(240, 850, 80)
    np.savetxt(tmp_path / "axis.txt", given)
    np.savetxt(tmp_path / "pixels.txt", np.c_[np.arange(64), np.sin(given) + 2])
    np.savetxt(tmp_path / "own.txt", np.c_[own, np.sin(own) + 2])
    options = ReadOptions(wavelengths=tmp_path / "axis.txt")
    first, second = read_each(tmp_path / "pixels.txt", tmp_path / "own.txt", options=options)
    assert first.wavelength == pytest.approx(given)
    assert second.wavelength == pytest.approx(own)
