"""The options of every command that reads spectra."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

from libsadapt.reading.options import ReadOptions

LABELS = {
    "labels": "A text or workbook table of labels and compositions, joined by file or sample name.",
    "key_column": "The table's column of names. By default, the one that matches most.",
    "label_column": "The column that names the material.",
    "oxides": "The columns to take as analytes, such as SiO2,LOI. By default, every formula.",
    "composition_unit": "What compositions are in, where the table does not say.",
    "trust_predictions": "Take a table that predict or pull wrote as labels.",
    "folders": "What the folders just above each file name: label, sample, label/sample, "
    "label/_ (to pass over one) or none.",
}
FILES = {
    "unit": "The unit of the wavelengths.",
    "wavelengths": "A file whose axis replaces that of every input, such as `axis` writes.",
    "layout": "Whether a plain table has its spectra in rows or in columns.",
    "columns": "The columns, rows or blocks to read, such as Raw, 'shot*' or 3-10.",
    "sheet": "The sheets of a workbook to read, by name or number.",
    "encoding": "The encoding of text, such as cp1250. By default, it is detected.",
    "decimal": "The decimal mark.",
    "join": "Join files whose names differ only by UV, VIS and NIR.",
    "spot": "What holds the shots of one spot. By default, the format says.",
    "average": "Replace the shots of each spot or sample by their mean.",
}
TYPED_AS: dict[str, Any] = {"labels": Path | None, "wavelengths": Path | None}
TYPED_AS |= dict.fromkeys(("oxides", "columns", "sheet"), str | None)


def with_reading(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading options, which it gets as one `reading: ReadOptions`."""

    offered = [field for field in fields(ReadOptions) if field.name in LABELS | FILES]

    @functools.wraps(command)
    def wrapped(**given: Any) -> None:
        chosen = {field.name: given.pop(field.name) for field in offered}
        command(**given, reading=ReadOptions(**chosen))

    signature = inspect.signature(command, eval_str=True)
    parameters = [value for name, value in signature.parameters.items() if name != "reading"]
    for field in offered:
        panel, helps = ("Labels", LABELS) if field.name in LABELS else ("Reading", FILES)
        flag = [f"--{field.name.replace('_', '-')}"] if field.default is False else []
        option = typer.Option(*flag, help=helps[field.name], rich_help_panel=panel)
        parameters.append(
            inspect.Parameter(
                field.name,
                inspect.Parameter.KEYWORD_ONLY,
                default=None if field.default == () else field.default,
                annotation=Annotated[TYPED_AS.get(field.name, field.type), option],
            )
        )
    wrapped.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    wrapped.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapped
