"""Seven ore standards, through `train` and `predict`, as a laboratory would use them."""

import json
import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from playwright.sync_api import expect

import libsadapt
from bench.ores import ores
from libsadapt.client.sample_table import mark_of
from libsadapt.errors import InputError
from libsadapt.progress import log
from libsadapt.reading import write_npz
from libsadapt.reports.calibration_curves import limits_table, merits_in
from libsadapt.reports.model_page import model_page
from libsadapt.simulation import Drift, Site, Survey, even_axis, simulate
from libsadapt.training.density.fitting import fit_density
from libsadapt.training.training_set import gather
from tests.browser import POINTS, printed_whole
from tests.running import read_csv, run_cli

AXIS = even_axis(400, 850, 2048)
NEGATIVE_INTERCEPT = Path(__file__).with_name("negative_intercept")
HOSTILE = "=1+1\x07"


def other_instrument(count, seed):
    spectra = simulate(Site(AXIS, 4, seed=7), Survey(count, shots=1, seed=seed), Drift(blur=2))
    return replace(spectra, label=np.full(count, "rock"), composition=None, oxides=())


@pytest.fixture(scope="module")
def trained(made_once):
    """A model that also learnt five labelled spectra of another instrument, and the warnings."""

    def make(folder):
        folder.mkdir()
        standards = ores(7, 0, instrument=0, shots=4, wavelength=AXIS)
        extra = np.column_stack([np.full(28, 2.0), np.repeat([5, 1, 1, 5, 1, 5, 3], 4)])
        standards = replace(
            standards,
            composition=np.hstack([standards.composition, extra]),
            oxides=(*standards.oxides, "CaO", "LOI"),
        )
        handler = logging.FileHandler(folder / "warnings", encoding="utf-8")
        log.addHandler(handler)
        libsadapt.train(
            standards, other_instrument(5, 0), out=folder / "model", lines={"Na": 819.48}
        )
        log.removeHandler(handler)
        handler.close()

    folder = made_once("ores", make)
    return libsadapt.Bundle.open(folder / "model"), (folder / "warnings").read_text()


@pytest.fixture(scope="module")
def new():
    return ores(24, 1, instrument=0, shots=4, wavelength=AXIS)


@pytest.fixture(scope="module")
def answers(trained, new):
    return libsadapt.predict(trained[0], new)


def test_contents_keep_their_unit_and_get_intervals(trained, new, answers):
    truth = new.composition
    assert answers.oxides[:5] == new.oxides
    assert np.sqrt(np.square(answers.content[:, 0] - truth[:, 0]).mean()) < 0.45 * truth[:, 0].std()
    assert ((answers.low[:, :5] <= truth) & (truth <= answers.high[:, :5])).mean() > 0.88
    lines = trained[0].manifest["composition"]["analytes"][0]["lines"]
    assert {line["name"] for line in lines} == {"Na I 819.48"}


def test_each_analyte_is_marked_by_its_own_limits_and_keeps_its_number(trained, answers):
    analytes = trained[0].manifest["composition"]["analytes"]
    usual = answers.warning == ""
    assert usual.mean() > 0.6
    assert np.isfinite(answers.content).all()
    expected = [list(map(mark_of, row, analytes)) for row in answers.content[usual].tolist()]
    # The rest are marked for lack of their line.
    differing = answers.mark[usual][answers.mark[usual] != expected]
    assert set(differing) <= {"below-detection"}
    assert len(differing) < 0.1 * np.size(expected)
    assert {"", "below-detection", "below-quantification", "out-of-range"} <= set(answers.mark.flat)


def test_blanks_are_not_detected_and_rich_ores_are(trained):
    spectra = ores(100, 2, instrument=0, shots=1, wavelength=AXIS, blanks=True)
    # Copper's and manganese's strong lines are off this axis.
    seen = [spectra.oxides.index(name) for name in ("Na_ppm", "Li_ppm", "Sr_ppm")]
    marks = libsadapt.predict(trained[0], spectra).mark[:, seen]
    truth, merits = spectra.composition[:, seen], list(merits_in(trained[0]).values())
    assert np.isin(marks[truth == 0], ["below-detection", "unreliable"]).mean() >= 0.95
    assert (marks[truth == 0] == "below-detection").mean() > 0.6
    limits = np.array([merits[k].detection_limit for k in seen])
    assert (truth > 3 * limits).mean() > 0.25
    assert (marks[truth > 3 * limits] == "below-detection").mean() < 0.05


@pytest.fixture(scope="module")
def copper(made_once):
    """Copper's line vanishes at 0.4 wt.%. The loss on ignition is a tenth of the copper."""

    def make(folder):
        standards = libsadapt.read(NEGATIVE_INTERCEPT / "standards.npz")
        both = standards.composition * np.float32([1, 0.1])
        standards = replace(standards, composition=both, oxides=("Cu", "LOI"))
        libsadapt.train(standards, out=folder, lines={"Cu": 324.75})

    return libsadapt.Bundle.open(made_once("copper", make))


def test_a_blank_is_not_detected_by_a_curve_that_misses_the_origin(copper):
    assert 0.4 <= merits_in(copper)["Cu"].detection_limit < 0.6
    marks = libsadapt.predict(copper, NEGATIVE_INTERCEPT / "blank.npz").mark
    assert marks[:, 0].tolist() == ["below-detection"] * 2


def test_an_analyte_that_is_only_inferred_says_so_everywhere(copper, tmp_path):
    standards, table = NEGATIVE_INTERCEPT / "standards.npz", tmp_path / "table.csv"
    answers = libsadapt.predict(copper, standards)
    assert set(answers.mark[answers.warning == "", 1]) == {"inferred"}
    libsadapt.predict(copper, standards, out=table, per_sample=True)
    assert {row["LOI_mark"] for row in read_csv(table) if not row["warning"]} == {"inferred"}
    merits = merits_in(copper)
    assert merits["LOI"].detection_limit is None
    assert (
        limits_table(merits).rows[1][-1].startswith("inferred from the matrix: it names no element")
    )


def test_the_models_page_says_what_each_analyte_rests_on(copper):
    contents = next(each for each in model_page(copper).sections if each.title == "Contents")
    cu, loi = contents.blocks[-1].rows
    assert loi[1] == "the whole spectrum (100%)"
    assert loi[-1].startswith("inferred from the matrix")
    assert cu[1].startswith("Cu I 324.75 over ")
    assert "whole spectrum" not in cu[1]
    assert "(0%)" not in cu[1]


def test_what_the_standards_cannot_show_is_said_and_marked(trained, answers):
    assert "CaO is marked unreliable: every standard has the same content" in trained[1]
    assert (answers.mark[:, 5] == "unreliable").all()
    assert np.isnan(answers.low[:, 5]).all()
    assert "LOI is marked unreliable: left-out standards are not predicted" in trained[1]
    assert (answers.mark[:, 6] == "unreliable").all()


def test_spectra_without_contents_make_the_model_vouch_for_no_more(trained):
    spectra = other_instrument(200, 1)
    data = gather(ores(7, 0, instrument=0, shots=4, wavelength=AXIS), libsadapt.Preparation())
    alone = fit_density(data).novelty(data.front_end.prepare(data.front_end.bin(spectra.rows())))
    answers, strange = libsadapt.predict(trained[0], spectra), alone > 1.05
    assert strange.sum() > answers.novel.sum() + 20
    assert all("beyond-standards" in warning for warning in answers.warning[strange])
    assert (answers.mark[strange] == "unreliable").all()
    spread = np.hypot(answers.model_spread, answers.data_spread)[:, 0]
    factor = ((answers.high - answers.content)[:, 0] / spread / alone)[strange]
    assert factor == pytest.approx(factor.mean(), rel=0.05)


def test_a_table_for_a_client(trained, new, answers, tmp_path):
    rows = new.rows(0, 12).copy()
    rows[1], rows[8:] = 0, np.nan
    names = np.repeat([HOSTILE, "second", "lost"], 4)
    spectra = libsadapt.Spectra(rows, AXIS, sample=names)
    for name in ("table.csv", "table.xlsx") * 2:
        libsadapt.predict(trained[0], spectra, out=tmp_path / name, per_sample=True)
    first, second, lost = read_csv(tmp_path / "table.csv")
    assert (first["sample"], first["shots"]) == (f"'{HOSTILE}", "4")
    assert (first["good_shots"], second["good_shots"]) == ("3", "4")
    shots = 4 + np.flatnonzero((answers.warning[4:8] == "") | (second["used_shots"] == "4"))
    assert float(second["Na_ppm"]) == pytest.approx(answers.content[shots, 0].mean(), rel=1e-4)
    assert float(second["Na_ppm_sd"]) == pytest.approx(
        answers.content[shots, 0].std(ddof=1), rel=1e-3
    )
    assert float(second["Na_ppm"]) < float(second["Na_ppm_high"]) < answers.high[shots, 0].mean()
    assert (second["Na_ppm_unit"], second["CaO_unit"], second["CaO_mark"]) == (
        "ppm",
        "wt.%",
        "unreliable",
    )
    assert second["model"] == trained[0].id
    assert (lost["good_shots"], lost["Na_ppm"]) == ("0", "")
    assert "non-finite" in lost["warning"]

    sheet = openpyxl.load_workbook(tmp_path / "table.xlsx").active
    assert (sheet["A2"].value, sheet["A2"].data_type) == ("=1+1\\x07", "s")
    heading, _, row, _ = sheet.values
    assert heading == tuple(second)
    assert row[heading.index("Na_ppm")] == float(second["Na_ppm"])


def test_a_workbook_of_the_users_is_never_replaced(trained, new, tmp_path):
    openpyxl.Workbook().save(tmp_path / "certificates.xlsx")
    with pytest.raises(InputError, match="would be lost"):
        libsadapt.predict(trained[0], new, out=tmp_path / "certificates.xlsx", per_sample=True)


def test_evaluate_scores_spots_and_shows_curves_lines_and_limits(new, tmp_path, tab):
    spectra = replace(new.take(slice(40)), shot=np.arange(40) % 2)
    out, spots = tmp_path / "scores", libsadapt.Preparation(per_spot=True)
    evaluation = libsadapt.evaluate(
        spectra,
        folds=2,
        preparation=spots,
        lines={"Na": 819.48},
        replicas=20,
        out=out,
        classes=False,
    )
    assert evaluation.design.startswith("20 simulated spots of 10 samples")
    assert evaluation.row.tolist() == list(range(0, 40, 2))
    limit = json.loads((out / "summary.json").read_text())["analytes"]["Na_ppm"]["detection_limit"]
    assert 0 < limit < 5000
    tab.goto((out / "report.html").as_uri())
    text = tab.inner_text("body")
    for words in ("Quantification", "Na I 819.48 over", "Share of the answer", "Content, ppm"):
        assert words in text
    curve = tab.locator("figure", has_text="Net area").first
    assert curve.locator(POINTS).count() == 10
    area = curve.locator(".nsewdrag").bounding_box()
    assert area["width"] > 400
    assert area["height"] > 200
    richest = max(curve.locator(POINTS).all(), key=lambda point: point.bounding_box()["x"])
    richest.hover(force=True)
    name = spectra.sample[spectra.contents(["Na_ppm"]).argmax()]
    expect(curve.locator(".hovertext")).to_contain_text(name)
    printed_whole(tab)


def test_trains_table_gives_limits_and_says_what_is_unreliable(trained):
    rows = {row[0]: row for row in limits_table(merits_in(trained[0])).rows}
    assert rows["Na_ppm"][1:3] == ["ppm", 7]
    assert rows["LOI"][-1].startswith("unreliable: left-out standards")


@pytest.mark.parametrize(("line", "message"), [("Na", "such as Na=819.48"), ("Na=300", "axis")])
def test_train_refuses_a_line_that_it_cannot_read(new, tmp_path, line, message):
    write_npz(new.take(slice(12)), tmp_path / "ores.npz")
    done = run_cli("train", tmp_path / "ores.npz", "--line", line, "--out", tmp_path / "model")
    assert done.returncode
    assert message in done.stderr
