import base64
import json
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import libsadapt
from libsadapt.client.answers import Answers
from libsadapt.evaluation.stream.result import Batch, Shot
from libsadapt.locations import native_sources
from libsadapt.reports.crowding import Crowd
from libsadapt.reports.page import Table, Text
from libsadapt.reports.stream.contents import MARKS
from libsadapt.reports.stream.inputs import MEANINGS
from libsadapt.reports.stream.report import stream_page, write_stream_report
from tests.browser import LINES, NAMES, POINTS, printed_whole
from tests.reports.results import stream_result


def blocks_of(result):
    """A report's blocks by title. Each section's main table is also under the section's."""
    blocks = {}
    for section in stream_page(result).sections:
        blocks |= {block.title: block for block in section.blocks if not isinstance(block, Text)}
        tables = [block for block in section.blocks if isinstance(block, Table)]
        if tables:
            blocks[section.title] = next((one for one in tables if not one.title), tables[-1])
    return blocks


def drawn(plot):
    return {
        trace["name"]: [np.frombuffer(base64.b64decode(trace[axis]["bdata"])) for axis in "xy"]
        for trace in plot.figure["data"]
        if "name" in trace
    }


def figure(tab, title):
    return tab.locator("figure", has=tab.get_by_role("heading", name=title, exact=True))


def unscored(result):
    chunks = [replace(c, accuracy=None, frozen_accuracy=None) for c in result.summary.chunks]
    summary = replace(result.summary, accuracy=None, frozen_accuracy=None, oxides={}, chunks=chunks)
    summary = replace(summary, good_accuracy=None, frozen_good_accuracy=None)
    batches = [replace(s, true_label=None, true_content=None) for s in result.batches]
    return replace(result, summary=summary, batches=batches)


def test_a_real_run_shows_its_own_figures_and_prints_whole(model, unseen, tab, tmp_path):
    libsadapt.stream(model, unseen, out=tmp_path, adapt="dann", chunk=50)
    summary = json.loads((tmp_path / "summary.json").read_text())
    tab.goto((tmp_path / "report.html").as_uri())
    tiles = tab.locator(".tiles dd:not(.note)").all_text_contents()
    assert tiles[:3] == [f"{summary['accuracy']:.1%}", f"{summary['frozen_accuracy']:.1%}", "200"]
    confusion = summary["confusion"]
    assert sum(row.get(name, 0) for name, row in confusion.items()) / 200 == summary["accuracy"]
    assert tab.locator(".badge").text_content() == "Simulated spectra"
    assert figure(tab, "Accuracy").locator(LINES).count() == 2
    assert figure(tab, "Training spectra (LLTM)").locator(NAMES).count() == 4
    assert figure(tab, "SiO2").locator(POINTS).count() == 400
    assert "Na I 589.00" in tab.locator(f".spectrum {NAMES}").all_text_contents()
    assert {"200", "300", "800"} <= set(printed_whole(tab).split())


def test_both_models_the_drift_and_every_decision_are_shown():
    blocks = blocks_of(stream_result(text="the window is dirty"))
    assert blocks["Confusion, adapted"].counts[0].tolist() == [36, 4, 0]
    assert blocks["Confusion, frozen"].counts[2].tolist() == [20, 0, 20]
    assert blocks["Adaptation"].rows[1] == (
        "80",
        "accepted",
        2,
        "the window is dirty",
        "+0.15 nm",
        "90.0",
    )
    accuracy = drawn(blocks["Accuracy"])
    assert accuracy["adapted"][0].tolist() == list(range(20, 121))
    assert (set(accuracy["adapted"][1]), set(accuracy["frozen"][1])) == ({90}, {50})
    after, shift = drawn(blocks["Shift of the lines"])["mean"]
    assert (after.tolist(), shift.tolist()) == ([0, 40, 80, 120, 120], [0, 0.04, 0.08, 0.12, 0.12])
    assert drawn(blocks["Blue response, against the red"])["response"][1][-1] == -40
    assert "Dark level" not in blocks
    assert {"adapted", "frozen", "USTM"} <= set(dict(blocks["Words and colours"].rows))


def test_inputs_faulty_shots_marks_and_units_are_named():
    result = stream_result(text="day/rocks.csv")
    [batch] = result.batches
    batch.answers.status[17], batch.answers.warning[17] = "weak", "weak novel"
    batch.answers.mark[:3, 0] = "below-detection"
    oxides = ("Sr_ppm", *batch.answers.oxides[1:])
    batch = replace(batch, answers=replace(batch.answers, oxides=oxides))
    summary = replace(result.summary, oxides={"Sr_ppm": result.summary.oxides["SiO2"]})
    blocks = blocks_of(replace(result, batches=[batch], summary=summary))
    assert blocks["Which shots"].rows[0][:4] == ("day/rocks.csv", 17, "18", "weak novel")
    assert blocks["Inputs"].rows[0][:4] == ("day/rocks.csv", "1", "120", "1")
    assert blocks["Marked contents"].rows[0] == ("Sr_ppm", "3")
    assert blocks["Contents"].rows[0][:2] == ["Sr_ppm", "2.50 ppm"]
    assert len(drawn(blocks["Sr_ppm"])["marked"][0]) == 3
    assert "wt." not in json.dumps(blocks["Sr_ppm"].figure["layout"])


def test_misfires_are_no_fall_in_accuracy(model, unseen, tmp_path):
    counts = unseen.rows().copy()
    counts[100::2] = np.random.default_rng(0).normal(counts.min(), 1, counts[100::2].shape)
    result = libsadapt.stream(model, replace(unseen, intensity=counts), adapt="none")
    good = result.answers.status != "weak"
    assert good.sum() == 150
    right = np.mean((result.answers.label == unseen.label)[good])
    assert result.summary.good_accuracy == right > result.summary.accuracy + 0.1
    blocks = blocks_of(result)
    assert stream_page(result).tiles[0].value == f"{right:.1%}"
    assert drawn(blocks["Accuracy"])["frozen"][1][-60:].mean() > 75
    assert drawn(blocks["Bad shots"])["Bad shots"][1][[0, -1]].tolist() == [0, 50]
    assert blocks["Confusion, frozen"].counts.sum() == 150


def test_drift_that_only_the_network_follows_is_told_of():
    result = stream_result()
    result.batches[0].answers.warning[30:70] = "drifting"
    found = [{"code": "classes-moved", "numbers": [1.8]}, {"code": "ustm-shots", "numbers": [40]}]
    decisions = [replace(one, drift="", findings=found) for one in result.summary.decisions]
    result = replace(result, summary=replace(result.summary, decisions=decisions))
    [section] = [each for each in stream_page(result).sections if each.title == "Drift"]
    said = " ".join(block.text for block in section.blocks if isinstance(block, Text))
    assert all(words in said for words in ("40 answers", "answer 70 of 120", "3 times"))
    after, far = drawn(blocks_of(result)["How far the classes have moved"])["moved"]
    assert (after.tolist(), far.tolist()) == ([40, 80, 120], [1.8] * 3)
    assert "Warned as drifting" not in blocks_of(stream_result())


def test_files_of_one_name_are_told_apart():
    result = stream_result()
    source = np.repeat(["mon/rocks.csv", "tue/rocks.csv", "tue/rocks.csv", "tue/ores.csv"], 30)
    [batch] = result.batches
    answers = replace(batch.answers, source=source, index=np.arange(120) % 30)
    reasons = {Shot(source[row], 0, row + 1): "Ca II" for row in range(0, 120, 30)}
    result = replace(result, batches=[replace(batch, answers=answers)], reasons=reasons)
    blocks = blocks_of(result)
    assert [row[:3] for row in blocks["Inputs"].rows[1:3]] == [
        ("tue/rocks.csv", "31", "30"),
        ("tue/rocks.csv (2)", "61", "30"),
    ]
    assert [name for name, _ in blocks["Reasons"].rows] == [
        "mon/rocks.csv:0",
        "tue/rocks.csv:0, no. 31 of the run",
        "tue/rocks.csv:0, no. 61 of the run",
        "ores.csv:0",
    ]
    assert "on mon/rocks.csv, tue/rocks.csv and 2 more" in stream_page(result).subtitle


def test_on_paper_a_few_shots_stand_for_each_warning(tab, tmp_path):
    result = stream_result(spectra=400, chunk=200, text="rocks.csv")
    result.batches[0].answers.warning[:] = np.tile(["novel", "ambiguous"], 200)
    write_stream_report(result, tmp_path / "report.html")
    tab.goto((tmp_path / "report.html").as_uri())
    text = " ".join(printed_whole(tab).split())
    assert len(re.findall(r"rocks.csv \d+ \d+ (?:novel|ambiguous)", text)) == 6
    assert "6 of 200 rows are printed" in text
    assert figure(tab, "Which shots").locator("tbody tr:visible").count() == 200


def test_every_warning_and_mark_of_the_runtime_is_explained():
    header = (native_sources("runtime") / "model/warning.h").read_text()
    assert set(re.findall(r'"([a-z-]+)"', header)) <= {*MEANINGS, *MARKS}


def test_without_labels_answers_are_counted():
    blocks = blocks_of(unscored(stream_result()))
    assert "Accuracy" not in blocks
    assert blocks["Spectra named as each material"].rows[0] == ("basalt", "40", "40")


def test_without_a_classifier_or_contents_those_parts_are_left_out():
    result = unscored(stream_result())
    full = result.answers
    bare = Answers(full.source, full.index, full.status, full.generation)
    batches = [Batch(bare, bare, None, None)]
    summary = replace(result.summary, adapt="none", decisions=[], novel_share=None, step_us=None)
    page = stream_page(replace(result, summary=summary, classes=(), batches=batches, features=None))
    titles = [section.title for section in page.sections if section.blocks]
    assert titles == ["Faults and warnings", "Spectra", "Inputs", "Words and colours"]


@pytest.mark.parametrize(("spectra", "points"), [(1, 1), (12, 11), (1001, 402)])
def test_a_stream_within_one_chunk_still_has_a_course(spectra, points):
    blocks = blocks_of(stream_result(classes=("a", "b"), spectra=spectra, chunk=2500))
    answered = drawn(blocks["Accuracy"])["adapted"][0]
    assert (len(answered), answered[-1]) == (points, spectra)


def test_many_classes_give_a_list_of_mistakes():
    result = stream_result(classes=tuple(f"ore {k}" for k in range(80)), spectra=800, chunk=400)
    assert blocks_of(result)["Confusion, frozen"].rows[0] == ("ore 0", "ore 1", "5", "50.0%")


def test_strangers_and_unanswered_spectra_are_accounted_for():
    result = stream_result()
    [batch] = result.batches
    batch.true_label[10:20] = "slag"
    batch.answers.label[:4] = ""
    batch.answers.novel[10:20] = np.arange(10) < 7
    blocks = blocks_of(result)
    matrix = blocks["Confusion, adapted"]
    assert (matrix.rows[-1], matrix.columns[-1], matrix.counts[0, -1]) == ("slag", "(no answer)", 4)
    assert blocks["Novelty"].rows[1][:3] == ("untrained", "10", "70.0%")


@pytest.mark.parametrize("made", [stream_result, lambda: unscored(stream_result())])
def test_the_page_is_the_same_however_the_stream_is_cut(made, tmp_path):
    whole = made()
    cut = replace(whole, batches=[whole.at(rows) for rows in np.split(np.arange(120), [1, 7, 93])])
    write_stream_report(whole, tmp_path / "whole.html")
    write_stream_report(cut, tmp_path / "cut.html")
    assert (tmp_path / "whole.html").read_bytes() == (tmp_path / "cut.html").read_bytes()


def test_a_long_streams_plots_are_bounded_and_keep_their_outliers():
    crowd, rng = Crowd(), np.random.default_rng(0)
    for start in range(0, 50_000, 500):
        points = np.column_stack([start + np.arange(500), rng.normal(50, 1, 500)])
        points[7, 1] += 12 * (start == 31_000)
        crowd.add(points, points[:, 0].astype(int).astype(str))
    assert crowd.thinned
    assert len(crowd.points) <= 1000
    assert "31007" in crowd.names


def test_the_report_imports_nothing_heavy():
    heavy = {"torch", "matplotlib", "pandas", "sklearn", "scipy", "h5py"}
    code = f"import sys, libsadapt.reports.stream.report; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
