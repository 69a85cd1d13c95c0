"""What a user may have to say about their files."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal, get_args, get_origin

from libsadapt.errors import InputError

FOLDER_ROLES = ("label", "sample", "_")


@dataclass(frozen=True)
class ReadOptions:
    """How to read spectra: the options that docs/files.md describes. Ordinary files need none.

    `contents` is false for a command that keeps none, and is no option of the command line.
    """

    labels: str | Path | None = None
    key_column: str | None = None
    label_column: str | None = None
    oxides: tuple[str, ...] = ()
    composition_unit: Literal["auto", "percent", "fraction", "ppm"] = "auto"
    folders: str = "auto"
    unit: Literal["auto", "nm", "angstrom", "um"] = "auto"
    wavelengths: str | Path | None = None
    layout: Literal["auto", "rows", "columns"] = "auto"
    decimal: Literal["auto", "point", "comma"] = "auto"
    join: bool = True
    spot: Literal["auto", "file", "folder", "sample"] = "auto"
    average: Literal["none", "spot", "sample"] = "none"
    trust_predictions: bool = False
    columns: tuple[str, ...] = ()
    sheet: tuple[str, ...] = ()
    encoding: str | None = None
    contents: bool = True

    def __post_init__(self) -> None:
        for field in fields(self):
            value, choices = getattr(self, field.name), get_args(field.type)
            if get_origin(field.type) is Literal and value not in choices:
                raise InputError(f"{field.name} is {value!r}, but must be {' or '.join(choices)}")
            if field.default == () and isinstance(value, str | None):
                names = filter(None, map(str.strip, (value or "").split(",")))
                object.__setattr__(self, field.name, tuple(names))
        try:
            "text".encode(self.encoding or "utf-8")
        except LookupError as error:
            raise InputError(f"--encoding {self.encoding} is unknown; try cp1250 or gbk") from error
        roles = self.folders.split("/")
        if self.folders not in ("auto", "none") and not set(roles) <= set(FOLDER_ROLES):
            raise InputError(
                f"--folders is {self.folders!r}, but must be auto, none, or a path made of "
                "label, sample and _, such as label/sample"
            )


DEFAULT_OPTIONS = ReadOptions()
