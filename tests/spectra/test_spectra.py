import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from libsadapt import Spectra
from libsadapt.errors import InputError

AXIS = np.linspace(200, 300, 6)
TABLE = np.arange(60).reshape(10, 6)


@given(st.lists(st.integers(0, 9), max_size=20))
def test_take_keeps_each_row_with_its_label(rows):
    taken = Spectra(TABLE, AXIS, label=np.arange(10)).take(np.array(rows, int))
    assert np.array_equal(taken.rows(), TABLE[rows])
    assert taken.label.tolist() == [str(row) for row in rows]


def test_blocks_are_contiguous_float32_and_cover_the_rows_once(monkeypatch):
    monkeypatch.setattr("libsadapt.spectra.spectra.BLOCK_BYTES", 3 * 6 * 4)
    blocks = list(Spectra(np.asfortranarray(TABLE), AXIS).blocks(2))
    assert [first for first, _ in blocks] == [2, 5, 8]
    assert all(block.flags.c_contiguous and block.dtype == np.float32 for _, block in blocks)
    assert np.array_equal(np.concatenate([block for _, block in blocks]), TABLE[2:])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"wavelength": AXIS[:5]}, "5 channels"),
        ({"wavelength": AXIS * np.nan}, "finite"),
        ({"intensity": TABLE * 1j}, "real numbers"),
        ({"label": ["a"]}, "label has shape"),
        ({"composition": np.ones((10, 2)), "oxides": ["CaO"]}, "composition has shape"),
        ({"composition": np.ones((10, 2)), "oxides": ["CaO", "CaO"]}, "named twice"),
    ],
)
def test_fields_that_disagree_are_refused_by_name(fields, cause):
    with pytest.raises(InputError, match=f"^rocks.npz: .*{cause}"):
        Spectra(**{"intensity": TABLE, "wavelength": AXIS, "name": "rocks.npz"} | fields)
