"""Columns of text about spectra, and what their headings mean."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from libsadapt.errors import InputError
from libsadapt.reading.notation import is_missing
from libsadapt.reading.recording import listed

_END = r"[\W_]*(?:name|id|no|nr|number|label|type)?\W*"
# In order of preference.
LABEL_WORDS = ("label", "class", "material", "lithology", "rock", "mineral", "alloy", "category")
LABEL = re.compile(rf"\W*({'|'.join(LABEL_WORDS)}|type)(?:s|es)?{_END}", re.IGNORECASE)
SAMPLE = re.compile(r"\W*(sample|specimen)s?[\W_]*(?:name|id|no|nr|number)?\W*", re.IGNORECASE)
SITE = re.compile(r"\W*sites?[\W_]*(?:name|id|no|nr|number)?\W*", re.IGNORECASE)
NAMES = re.compile(
    rf"\W*(?:file|path|folder|name|sample|specimen|target|spectrum|standard|id)s?{_END}",
    re.IGNORECASE,
)
SUMMARY = re.compile(
    r"(?i:grand )?(?i:totals?|sum|mean|median|average|avg|std|st(andar)?d?[\W_]*dev(iation)?"
    r"|%? ?r?sd|variance|max(imum)?|min(imum)?)\W*(?i:counts)?\W*"
)


@dataclass(frozen=True, eq=False)
class Column:
    """A heading, its cells, and the line that each is on."""

    heading: str
    cells: list[str]
    lines: list[int]

    @property
    def is_names(self) -> bool:
        """Whether it is headed as names are, or not at all."""
        return not self.heading or bool(NAMES.fullmatch(self.heading))

    def take(self, rows: list[int]) -> "Column":
        """Only these rows."""
        return Column(self.heading, [self.cells[r] for r in rows], [self.lines[r] for r in rows])

    def texts(self) -> list[str]:
        """The cells as names, "" where missing. `Na` is sodium, and `None` may be a class."""
        return [
            ""
            if is_missing(cell) and cell not in ("Na", "None", "none")
            else re.sub(r"^(\d+)\.0$", r"\1", unicodedata.normalize("NFC", cell))
            for cell in self.cells
        ]

    def unified(self) -> "Column":
        """With each class spelled one way."""
        return Column(self.heading, one_spelling(self.texts()), self.lines)


def class_key(label: str) -> str:
    """What `Basalt`, `BASALT` and `basalt.` have in common. Co is not CO."""
    label = label.strip()
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".") if len(label) > 2 else label


def one_spelling(labels: list[str]) -> list[str]:
    """The labels, with each class spelled its commonest way."""
    spelling: dict[str, str] = {}
    for label, _ in Counter(labels).most_common():
        spelling.setdefault(class_key(label), label)
    return [spelling[class_key(label)] for label in labels]


def named(columns: list[Column], heading: str, path: Path) -> Column:
    """The column that the user asked for, in any letter case."""
    for column in columns:
        if column.heading.casefold() == heading.strip().casefold():
            return column
    raise no_column(columns, heading, path)


def no_column(columns: list[Column], heading: str, path: Path) -> InputError:
    """The error for a heading that none of these columns has."""
    headings = listed([column.heading for column in columns if column.heading], 20)
    return InputError(f"{path}: has no column {heading!r}; it has {headings or 'no headings'}")


def label_column(columns: list[Column], chosen: str | None, path: Path) -> Column | None:
    """The column that names the material."""
    if chosen:
        return named(columns, chosen, path)
    for word in (*LABEL_WORDS, "type"):
        for column in columns:
            match = LABEL.fullmatch(column.heading)
            if match and match[1].casefold() == word and any(column.texts()):
                return column
    return None


def sample_column(columns: list[Column]) -> Column | None:
    """The column that names the physical specimen."""
    return next((c for c in columns if SAMPLE.fullmatch(c.heading) and any(c.texts())), None)


def site_column(columns: list[Column]) -> Column | None:
    """The column that says where the sample was shot."""
    return next((c for c in columns if SITE.fullmatch(c.heading) and any(c.texts())), None)
