import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from libsadapt.lines import identify, strong_lines
from libsadapt.lines.nist.derive_more import MORE_ELEMENTS as EXOTIC
from libsadapt.lines.plasma import Plasma
from libsadapt.reading import read
from libsadapt.simulation import Drift, even_axis
from libsadapt.simulation.instrument import Instrument
from libsadapt.simulation.rocks import atomic_fractions

# Oxygen's 777 nm is a triplet that these instruments do not part.
MARS = "Ca II 393.37, Mg II 279.55, Si I 288.16, Al I 396.15, Fe II 274.93, O I 777, Na I 589.00"


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        # These three axes are in vacuum wavelengths.
        ("CL5_398*", MARS + ", K I 766.49"),
        ("CL5_462*", MARS),
        ("scam*", MARS),
        ("Alloy.csv", "Ar I 811.53, Ar I 763.51, Cr I 425.43, Ni I 341.48, Mo I 550.65"),
        ("TestSS_*", "Fe II 274.93, Cr I 520, H I 656.28, Fe I 438.35"),
        ("air_350.sif", "Al I 396.15, Al I 309.27"),
    ],
)
def test_instrument_files_get_their_well_known_lines(shared, pattern, expected):
    spectra = read(*sorted((shared / "data/instrument_files").glob(pattern)))
    found = identify(spectra.wavelength, spectra.rows().mean(axis=0))
    for name in expected.split(", "):
        assert any(str(line).startswith(name) for line in found.lines), name
    assert not set(found.elements) & {*EXOTIC.split(), "Co", "Pb", "V", "Zn", "Rb", "F", "P"}


@pytest.mark.parametrize("name", ["avasoft8.txt", "1us4095mcp1.asc"])
def test_a_lamp_and_stray_counts_get_no_names(shared, name):
    spectra = read(shared / "data/instrument_files" / name)
    assert not identify(spectra.wavelength, spectra.rows()[0]).elements


def test_single_shots_of_metals_are_named_as_themselves(shared):
    spectra = read(shared / "data/andor_metals/train.npz").take(slice(20, None, 100))
    for metal, shot in zip(spectra.label, spectra.rows(), strict=True):
        found = identify(spectra.wavelength, shot)
        assert found.elements[0] == found.lines[0].element == metal
        # The surfaces do carry calcium.
        assert set(found.elements) <= {metal, "Ca"}
        assert all(abs(line.position - line.wavelength) < 1 for line in found.lines)


@pytest.mark.parametrize(
    ("file", "name", "expected"),
    [
        ("andor_metals/later", "Mo", "Mo"),
        ("andor_metals/later", "MoS2", "Mo"),
        ("andor_metals/later", "Bi", "Bi"),
        ("chemicam/alloys_first", "31XB21", "Cu Zn"),
        ("csa_planetary/csa_planetary", "hand sample10", "Pb"),
        ("csa_planetary/csa_planetary", "hand sample34", "Sb"),
        ("csa_planetary/csa_planetary", "hand sample37", "Ba"),
    ],
)
def test_measured_materials_lead_with_their_own_elements(shared, file, name, expected):
    with np.load(shared / f"data/{file}.npz") as data:
        mean = data["intensity"][data["sample" if "csa" in file else "label"] == name].mean(axis=0)
        found = identify(data["wavelength"], mean)
    assert " ".join(found.elements).startswith(expected)


@pytest.mark.parametrize("row", [0, 45, 72])
def test_names_follow_a_step_between_detectors(shared, row):
    with np.load(shared / "data/csa_planetary/csa_planetary.npz") as data:
        found = identify(data["wavelength"], data["intensity"][row])
    # From 587 to 617 nm this axis reads 0.7 nm higher than on either side.
    names = [str(found.line_at(place, within=0.2)) for place in (585.75, 589.7, 590.3, 616.9)]
    assert names == ["Ca I 585.75", "Na I 589.00", "Na I 589.59", "Ca I 616.22"]


def test_tin_is_found_in_bronze_and_not_in_copper():
    axis, rng = np.arange(240, 560, 0.05), np.random.default_rng(0)

    def light(*lines):
        return sum(height / (1 + ((axis - place) / 0.1) ** 2) for place, height in lines)

    copper = light((324.75, 900), (327.40, 700), (510.55, 200), (515.32, 250), (521.82, 400))
    tin = light((270.65, 60), (284.00, 200), (286.33, 110), (303.41, 100), (317.50, 130))
    tin += light((242.95, 50), (300.91, 50), (326.23, 150), (380.10, 60), (452.47, 40))
    noise = rng.normal(20, 1, len(axis))
    assert identify(axis + 0.3, copper + tin + noise).elements == ("Cu", "Sn")
    assert identify(axis + 0.3, copper + noise).elements == ("Cu",)


def test_an_elements_strong_lines_can_be_looked_up():
    assert str(strong_lines("Ca")[0]) == "Ca II 393.37"
    visible = strong_lines("Zn", np.arange(400.0, 600), most=3)
    assert sorted(round(line.wavelength) for line in visible) == [468, 472, 481]
    assert strong_lines("Xx") == []


@pytest.mark.parametrize("shift", [-0.5, 0, 0.3])
@pytest.mark.parametrize("formula", ["Cu60 Zn40", "Fe70 Cr20 Ni10", "Ba Ti O3", "Li Al Si2 O6"])
def test_simulated_materials_are_named_on_a_shifted_axis(formula, shift):
    axis = even_axis()
    instrument = Instrument(axis)
    light = instrument.light(atomic_fractions(formula), Plasma(8000), drift=Drift(shift=shift))
    found = identify(axis, instrument.read_out(light, np.random.default_rng(0)))
    present = {part.rstrip("0123456789") for part in formula.split()}
    assert present - {"O"} <= set(found.elements) <= present
    assert found.offset(np.array([350.0, 500.0])) == pytest.approx(shift, abs=0.06)
    top = found.lines[0]
    assert found.line_at(top.wavelength + shift, within=0.15) == top


def test_noise_gets_no_names():
    assert not identify(even_axis(), np.random.default_rng(0).normal(100, 5, 8192)).lines


@pytest.mark.filterwarnings("error")
@given(arrays(np.float32, st.integers(1, 80)), st.sampled_from([150, 390, 2000]), st.booleans())
def test_any_values_can_be_searched(intensity, start, descending):
    axis = (start + 0.1 * np.arange(len(intensity)))[:: -1 if descending else 1]
    lines = identify(axis, intensity).lines
    assert all(axis.min() <= line.position <= axis.max() for line in lines)
