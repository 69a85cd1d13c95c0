import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import libsadapt
from bench.field.checks import bare, swaps
from bench.field.measured import alloys
from libsadapt.client.standards import check, standardize
from libsadapt.errors import InputError
from libsadapt.reading.writing import write_npz
from libsadapt.reports.control_chart import checks_page
from libsadapt.reports.page import write_page
from libsadapt.simulation import Faults
from tests.browser import LINES
from tests.deployment.conftest import rows_of
from tests.field.shots import OTHER_UNIT, field, standards, stranger
from tests.running import local_session, run_cli

DRAWN = """plot => Object.fromEntries(
  plot._fullData.map(({name, x, y}) => [name, {x: [...x], y: [...y]}]))"""


def miscertified(standard, analyte="SiO2", by=40):
    composition = standard.composition.copy()
    composition[:, standard.oxides.index(analyte)] += by
    return replace(standard, composition=composition)


def test_a_check_gives_what_predict_reads_against_the_certificate(session, model, site):
    [standard] = standards(site, 1, known=False)
    entry = check(session, [standard])
    [checked] = entry["standards"]
    assert (entry["passed"], entry["code"], checked["good_shots"]) == (True, "passed", 20)
    found = libsadapt.predict(model, standard).content.mean(axis=0)
    for each, read, certified in zip(
        checked["analytes"], found, standard.composition[0], strict=True
    ):
        assert each["bias"] == pytest.approx(read - certified, abs=1e-3)
        assert each["recovery"] == pytest.approx(100 * read / certified, rel=1e-3)


@pytest.mark.parametrize("size", [1, 3])
def test_a_steady_instrument_seldom_fails_and_another_unit_mostly_does(session, site, size):
    def failed(pool):
        return [not check(session, pool[k : k + size])["passed"] for k in range(0, len(pool), size)]

    assert np.mean(failed(standards(site, 45, known=False))) <= 0.15
    assert np.mean(failed(standards(site, 12, OTHER_UNIT, known=False))) > 0.5


def test_each_kind_of_failure_is_named(session, site):
    [standard] = standards(site, 1, known=False)
    biased = check(session, [miscertified(standard)])
    assert biased["code"] == "biased"
    assert "SiO2" in biased["reason"]
    assert [a["name"] for a in biased["standards"][0]["analytes"] if not a["passed"]] == ["SiO2"]
    assert check(session, [stranger(site)])["code"] == "novel"
    misfires = standards(site, 1, faults=Faults(misfires=1))
    assert check(session, misfires)["code"] == "few-shots"
    other = next(name for name in session.hello["classes"] if name != standard.label[0])
    by_class = replace(standard, composition=None, oxides=(), label=np.full(20, other))
    assert check(session, [by_class])["code"] == "misnamed"


def test_one_shot_is_no_check_however_often_it_is_given(session, site):
    [standard] = standards(site, 1)
    for rows in ([0], [0] * 20, [0, 1] * 10):
        entry = check(session, [standard.take(np.array(rows))])
        assert (entry["code"], entry["standards"][0]["shots"]) == ("few-shots", len(set(rows)))
    assert check(session, [standard] * 2)["standards"] == check(session, [standard])["standards"]


def test_known_standards_pass_as_themselves_and_not_as_one_another(session, site):
    shots = {str(each.sample[0]): each for each in standards(site, 40)}
    right = Counter(check(session, [each])["code"] for each in shots.values())
    assert right["passed"] >= 36
    wrong = swaps(session, dict(list(shots.items())[:12]))
    assert wrong["passed"] <= 0.1 * wrong.total()


def test_measured_alloys_pass_as_themselves_and_not_as_one_another(chemicam_model):
    _, later, label, place = alloys()
    right, wrong = [], Counter()
    with local_session(chemicam_model, "--adapt", "none") as session:
        for run in range(3):
            shots = {n: later.take((place // 20 == run) & (label == n)) for n in np.unique(label)}
            right += [check(session, [bare(shots[name])], name) for name in shots]
            wrong += swaps(session, shots)
    # 31 of 33 pass. One check is three points, and a processor may round one over its limit.
    assert sum(entry["passed"] for entry in right) >= 28
    assert wrong["passed"] <= 0.02 * wrong.total()
    analytes = [each for entry in right for each in entry["standards"][0]["analytes"]]
    assert np.median([each["tolerance"] for each in analytes if each["name"] == "Zn"]) < 10


def test_a_known_standard_is_held_to_what_it_read_and_more_tightly(session, site):
    for standard in standards(site, 5):
        renamed = replace(standard, sample=np.full(len(standard), f"new {standard.sample[0]}"))
        known, unknown = (
            check(session, [each])["standards"][0]["analytes"] for each in (standard, renamed)
        )
        for own, models in zip(known, unknown, strict=True):
            assert models["expected"] == models["certified"] != own["expected"]
            assert own["tolerance"] <= 1.0001 * models["tolerance"]
            assert own["tolerance"] < own["detectable"] < 2 * own["tolerance"]


def test_an_own_standard_that_passed_at_home_corrects_the_instrument_later(model, site, tmp_path):
    options = "--adapt", "none", "--state", tmp_path / "state"
    with local_session(model, *options) as session:
        assert check(session, standards(site, 3, known=False))["passed"]
    moved = standards(site, 3, OTHER_UNIT, known=False)
    with local_session(model, *options) as session:
        listed = {s["name"]: s["spectrum"] for s in session.request("standards")[0]["standards"]}
        assert all(listed[each.sample[0]] for each in moved)
        failed = check(session, moved)
        assert not failed["passed"]
        assert failed["advice"].endswith("standardize.")
        assert standardize(session, moved)["instrument"]
        assert check(session, moved)["passed"]


def test_own_standards_with_like_names_stay_apart(stored, site):
    pair = [
        replace(each, sample=np.full(len(each), name))
        for each, name in zip(standards(site, 2, known=False), ("Pb 1.5", "Pb 15"), strict=True)
    ]
    assert check(stored, pair)["passed"]
    for each in pair:
        [checked] = check(stored, [bare(each)], str(each.sample[0]))["standards"]
        assert (checked["known"], checked["passed"]) == (True, True)
        assert checked["analytes"][0]["certified"] == pytest.approx(each.composition[0, 0], 1e-4)


def test_no_spectrum_is_kept_just_after_a_failure(stored, site):
    [own] = standards(site, 1, known=False)
    assert not check(stored, [stranger(site)])["passed"]
    known = [check(stored, [own])["standards"][0]["known"] for _ in range(3)]
    assert known == [False, False, True]


def test_a_standardization_that_was_taken_back_counts_as_untried(stored, site):
    three = standards(site, 3, OTHER_UNIT)
    assert not check(stored, three)["passed"]
    assert standardize(stored, three)["accepted"]
    stored.request("rollback", generation=0)
    assert check(stored, three)["advice"].endswith("standardize.")


def test_advice_does_not_go_in_a_circle(stored, site):
    """A standard that has never passed cannot correct the instrument."""
    own = standards(site, 2, OTHER_UNIT, known=False)
    first = check(stored, own)
    assert first["code"] in ("novel", "drifting")
    assert "cannot correct the instrument" in first["advice"]
    try:
        advice = standardize(stored, own)["advice"]
    except InputError as refusal:
        advice = str(refusal)
    assert "Now check" not in advice
    again = check(stored, own)
    assert not again["passed"]
    assert "standards that the model has spectra of (such as simulated" in again["advice"]
    standardize(stored, standards(site, 3, OTHER_UNIT))
    assert check(stored, own)["passed"]


def test_the_user_may_set_tolerances(session, site):
    wrong = [miscertified(standards(site, 1, known=False)[0])]
    assert check(session, wrong, tolerance={"sio2": 60})["passed"]
    analytes = check(session, wrong, tolerance={"": "1%", "MgO": 2})["standards"][0]["analytes"]
    for each in analytes:
        wanted = 2 if each["name"] == "MgO" else each["certified"] / 100
        assert each["tolerance"] == pytest.approx(wanted, rel=1e-4)
    for bad in ({"Au": 1}, -1, "five", "0%"):
        with pytest.raises(InputError, match=r"analytes|above 0"):
            check(session, wrong, tolerance=bad)


def test_a_known_standard_needs_only_its_name(session, site):
    [standard] = standards(site, 1)
    whole = check(session, [standard])["standards"]
    unnamed, name = bare(standard), str(standard.sample[0])
    assert check(session, [unnamed], name.upper().replace("-", " "))["standards"] == whole
    in_folder = replace(unnamed, source=np.full(20, f"today/{name}/spot1.txt"))
    assert check(session, [in_folder])["standards"] == whole
    with pytest.raises(InputError, match="not one of the model's standards; give a certificate"):
        check(session, [unnamed])
    with pytest.raises(InputError, match="two different certificates"):
        check(session, [standard, miscertified(standard)])
    assert check(session, [standard])["standards"] == whole


def test_only_a_certificate_that_was_borne_out_is_remembered(stored, site):
    [standard] = standards(site, 1, known=False)
    bare = [replace(standard, label=None, composition=None, oxides=())]
    wrong = [miscertified(standard)]
    assert not check(stored, wrong)["passed"]
    assert check(stored, wrong, tolerance=60)["passed"]
    listed = stored.request("standards")[0]["standards"]
    assert standard.sample[0] not in [each["name"] for each in listed]
    for use in (check, standardize):
        with pytest.raises(InputError, match="give a certificate"):
            use(stored, bare)
    assert check(stored, [standard])["passed"]
    assert not check(stored, wrong)["passed"]
    used = [each["certified"] for each in check(stored, bare)["standards"][0]["analytes"]]
    assert used == pytest.approx(standard.composition[0], rel=1e-4)


def test_nobody_is_told_to_carry_on_while_a_check_has_failed(session, site):
    three = standards(site, 3)
    assert check(session, three, tolerance="0.1%")["code"] == "biased"
    entry = standardize(session, three)
    assert entry["code"] == "not-needed"
    assert "check-failed" in entry["advice"]
    assert "Carry on" not in entry["advice"]
    assert "within the model's own error" in check(session, three, tolerance="0.1%")["advice"]
    assert check(session, three)["passed"]
    assert standardize(session, three)["advice"] == "Carry on."


def test_an_unknown_standard_is_allowed_the_error_at_its_certified_content(session, bundle, site):
    def tolerance(standard, content):
        certificate = np.full((len(standard), 1), content, np.float32)
        entry = check(session, [replace(standard, composition=certificate, oxides=("MgO",))])
        return entry["standards"][0]["analytes"][0]["tolerance"], entry["passed"]

    highest = bundle.manifest["composition"]["analytes"][bundle.oxides.index("MgO")]["highest"]
    poor = min(standards(site, 8, known=False), key=lambda each: each.contents(["MgO"])[0, 0])
    # Failures first, since a pass would make it known.
    assert not tolerance(poor, 10 * highest)[1]
    (high, passed), (low, _) = (tolerance(poor, each) for each in (highest, 0))
    assert high > 1.2 * low
    assert not passed


def test_a_failed_check_warns_until_one_passes(deployment, site, tmp_path, tab):
    [standard] = standards(site, 1, known=False)
    write_npz(miscertified(standard), tmp_path / "wrong.npz")
    failed = run_cli("check", tmp_path / "wrong.npz", "--json")
    assert (failed.returncode, json.loads(failed.stdout)["passed"]) == (3, False)

    deployment.start()
    deployment.submit(field(site, count=4))
    assert not deployment.wait().check["passed"]
    assert deployment.check(standard)["passed"]
    # The newest check of a standard gives its certificate to the next.
    assert deployment.check(replace(standard, composition=None, oxides=()))["passed"]
    deployment.submit(field(site, count=4))
    assert deployment.wait().kept_spectra == 8
    deployment.pull(tmp_path / "answers.csv")
    warned = ["check-failed" in row["warning"] for row in rows_of(tmp_path / "answers.csv")]
    assert warned == [True] * 4 + [False] * 4

    write_page(checks_page(deployment.checks(), "local"), tmp_path / "checks.html")
    tab.goto((tmp_path / "checks.html").as_uri())
    tab.wait_for_selector(LINES, state="attached")
    assert "2 of 3" in tab.inner_text("body")

    deployment.report(tmp_path / "report.html")
    tab.goto((tmp_path / "report.html").as_uri())
    chart = tab.locator("section", has=tab.get_by_role("heading", name="Checks of standards"))
    results = [row.split("\t")[-1][:6] for row in chart.locator("tbody tr").all_inner_texts()]
    assert results == ["passed", "passed", "FAILED"]
    chart.locator(".plot").first.scroll_into_view_if_needed()
    chart.locator(LINES).first.wait_for(state="attached")
    drawn = chart.locator(".js-plotly-plot").first.evaluate(DRAWN)
    checks = [entry["standards"][0]["analytes"][0] for entry in deployment.checks()]
    wanted = [(each["found"] - each["expected"]) / each["tolerance"] for each in checks]
    assert drawn[standard.sample[0]]["y"] == pytest.approx(wanted, abs=0.01)
    assert drawn["failed"]["x"] == [1]
