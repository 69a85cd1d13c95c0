import csv
import io

import numpy as np

from libsadapt.client.answers import Answers
from libsadapt.client.table import cells, write_answers


def test_numbers_have_six_figures_as_printf_gives_them():
    rng = np.random.default_rng(0)
    powers = np.float32(10) ** np.arange(-8, 9, dtype=np.float32)
    values = np.concatenate(
        [
            rng.integers(0, 2**32, 20_000, np.uint32).view(np.float32),
            (rng.normal(size=20_000) * 10.0 ** rng.integers(-6, 8, 20_000)).astype(np.float32),
            *(np.nextafter(powers, np.float32(way)) for way in (0, np.inf)),
            powers,
            np.float32([0, -0.0, np.inf, -np.inf, np.nan, 999_999.5, 100_000.5, 0.5, 12_345.25]),
        ]
    )
    values[np.isnan(values)] = np.nan
    assert cells(values) == [f"{value:.6g}".replace("nan", "") for value in values.tolist()]
    assert cells(values[:0]) == []


def test_any_text_comes_back_from_the_table(tmp_path):
    names = ["plain", "", "a,b", 'a "b"', "two\nlines", "old\rmac", " spaced ", "µ;"]
    count = np.arange(len(names))
    answers = Answers(np.array(names), count, np.full(len(names), "ok"), count)
    write_answers([answers, answers], tmp_path / "answers.csv")
    text = (tmp_path / "answers.csv").read_bytes().decode()
    assert [row["source"] for row in csv.DictReader(io.StringIO(text, ""))] == names * 2
