import numpy as np

NOT_NUMBERS = ("model", "hash", "device")
# Of half an interval, which is about twice the model's error. Most move by a fifth of this.
CONTENT_MAY_MOVE = 0.1


def number(text):
    try:
        return float(text)
    except ValueError:
        return None


def allowance(name, wanted):
    """An old drift correction has no exact counterpart among today's transfers."""
    analyte = name.removesuffix("_low").removesuffix("_high")
    if wanted.get(f"{analyte}_high"):
        reach = float(wanted[f"{analyte}_high"]) - float(wanted[analyte])
        # An interval's end moves with its content, and with the width that goes with that.
        return CONTENT_MAY_MOVE * reach * (1 if name == analyte else 1.5)
    return 0.03 if name.startswith(("confidence", "novelty")) else 2e-3


def assert_alike(rows, expected, but=()):
    """As the same spectra were answered before, to within a small share of the model's error."""
    for row, wanted in zip(rows, expected, strict=True):
        for name in wanted.keys() - {"time", *but}:
            if name in NOT_NUMBERS or number(wanted[name]) is None:
                assert row[name] == wanted[name], name
            else:
                found, was = float(row[name]), float(wanted[name])
                np.testing.assert_allclose(found, was, 2e-3, allowance(name, wanted), err_msg=name)
