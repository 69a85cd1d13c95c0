import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from libsadapt.errors import InputError
from libsadapt.spectra.axis import Resampler, ascending_channels, detector_changes, gaps

TARGET = np.linspace(300, 400, 201)


@given(st.lists(st.integers(0, 30), min_size=1, max_size=40))
def test_ascending_channels_rise_and_span_any_axis(values):
    axis = np.array(values, float)
    rising = axis[ascending_channels(axis)]
    assert (np.diff(rising) > 0).all()
    assert (rising[0], rising[-1]) == (axis.min(), axis.max())


def test_the_bluer_detector_is_kept_in_an_overlap_whatever_their_order():
    axis = np.array([4.5, 5.5, 6.5, 7.5, 1, 2, 3, 4, 5])
    assert axis[ascending_channels(axis)].tolist() == [1, 2, 3, 4, 5, 5.5, 6.5, 7.5]


def test_a_gap_is_found_but_a_change_of_step_is_not():
    axis = np.r_[np.arange(0, 5, 0.04), np.arange(5, 10, 0.2), np.arange(20, 30, 0.2)]
    assert axis[:-1][gaps(axis)] == pytest.approx([9.8])


@given(st.integers(50, 900), st.floats(0, 20), st.booleans())
def test_resampling_is_linear_interpolation(channels, margin, falling):
    axis = np.linspace(300 - margin, 400 + margin, channels)
    values = np.sin(axis / 3).astype(np.float32)
    order = slice(None, None, -1 if falling else 1)
    resampled = Resampler.covering(axis[order], TARGET, "x")(values[None, order])
    assert resampled[0] == pytest.approx(np.interp(TARGET, axis, values), abs=1e-5)


@pytest.mark.parametrize("axis", [TARGET[6:], np.delete(TARGET, slice(100, 130)), TARGET * 10])
def test_an_axis_that_covers_under_98_percent_is_refused(axis):
    with pytest.raises(InputError, match=r"^a\.csv: its axis covers"):
        Resampler.covering(axis, TARGET, "a.csv")


@pytest.mark.parametrize("way", [1, -1])
def test_a_detector_ends_at_a_gap_or_an_overlap(way):
    axis = np.r_[np.arange(200, 300), np.arange(290.5, 400), np.arange(500, 600)][::way]
    rising = axis[ascending_channels(axis)]
    assert rising[:-1][detector_changes(axis)].tolist() == [299, 399.5]
