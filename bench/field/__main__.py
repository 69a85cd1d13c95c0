"""python -m bench.field [PART...] [--seed 31] [--models DIR]"""

import argparse
import tempfile
from pathlib import Path

from bench.field import another_instrument, checks, measured, simulated

PARTS = {
    "simulated": simulated.run,
    "obsidians": another_instrument.run_measured,
    "makes": another_instrument.run_simulated,
    "alloys": measured.standardize_alloys,
    "checks": checks.check_alloys,
    "steady": checks.check_simulated,
    "rocks": measured.check_rocks,
    "classes": measured.add_alloys,
    "reasons": measured.explain_metals,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--seed", type=int, default=31)
    parser.add_argument("--models", type=Path, help="keeps the trained models for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in options.parts or PARTS:
            PARTS[part](options.models or Path(scratch), options.seed)


if __name__ == "__main__":
    main()
