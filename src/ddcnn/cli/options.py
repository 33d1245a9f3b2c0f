"""The options that commands share."""

import re
from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Argument, Option

from ddcnn.errors import InputError

if TYPE_CHECKING:
    from ddcnn.recording import Bearing


_Keywords = dict[str, tuple[type, Any, str]]
_Command = TypeVar("_Command")

Data = Annotated[
    Path, Argument(help="A manifest, a folder with a subfolder per label, or a table.")
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model file from ddcnn train.")]
Report = Annotated[Path | None, Option(help="Write an HTML report to this file.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Workers = Annotated[int | None, Option(min=1, help="Processes to use. By default, one per core.")]
Cluster = Annotated[str | None, Option(help="Run on the Dask scheduler at this address.")]
Port = Annotated[int | None, Option(min=0, max=65535, help="The dashboard's port.")]

# Keywords of the library, as name -> (type, default, help). `taking` makes options of them.
READ: _Keywords = {
    "sample_rate": (float, None, "In Hz, for files that state none."),
    "channels": (str, None, "Names or positions, with commas between them."),
    "unit": (str, None, "Such as g or mm/s, for files that state none."),
    "sensitivity": (float, None, "In mV/g, to turn volts into acceleration."),
    "rpm": (float, None, "The shaft speed."),
    "bearing": (
        str,
        None,
        "BPFI,BPFO,BSF,FTF as multiples of shaft speed, or geometry as "
        "'balls=9, ball_diameter=7.94, pitch_diameter=39.04'.",
    ),
    "rows": (bool, False, "Each row is a signal."),
}
DATASET: _Keywords = READ | {
    "label_column": (str, None, "The column of a long table that holds the label."),
    "group_column": (str, None, "The column that holds the machine or condition."),
}
TRAIN: _Keywords = {
    "across": (str, None, "The column whose values are held out whole."),
    "window": (float, None, "Seconds of signal in one decision."),
    "healthy": (str, None, "The label that means no fault."),
    "seed": (int, None, "The same seed gives the same model: 0."),
    "frame": (int, None, "Samples in the network's input: 80."),
    "steps": (int, None, "The network's most steps, before early stopping: 1500."),
    "epochs": (int, None, "Train the network for this many epochs, with no early stopping."),
    "fusion": (str, None, "average, or dense for one more softmax layer after it."),
}


def taking(keywords: _Keywords) -> Callable[[_Command], _Command]:
    """Give a command these options. They arrive in its `**given`, for `chosen` to pick from."""
    panel = "Training" if keywords is TRAIN else "Reading files"

    def extend(command: Any) -> Any:
        own = [p for p in signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        for name, (kind, default, text) in keywords.items():
            option = Option(f"--{name.replace('_', '-')}", help=text, rich_help_panel=panel)
            annotation = command.__annotations__[name] = Annotated[kind, option]
            own.append(
                Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
            )
        command.__signature__ = Signature(own)
        return command

    return extend


def chosen(keywords: _Keywords, given: dict[str, Any]) -> dict[str, Any]:
    """Those of `keywords` that the user set, ready for the library."""
    values = {name: given[name] for name in keywords if given[name] is not None}
    return values | ({"bearing": _bearing(values["bearing"])} if "bearing" in values else {})


def _bearing(text: str) -> "Bearing":
    from ddcnn.recording import Bearing

    parts = re.split(r"[,;\s]+", re.sub(r"\s*=\s*", "=", text.strip().lower()))
    try:
        if "=" not in text:
            orders = zip(("bpfi", "bpfo", "bsf", "ftf"), map(float, parts), strict=True)
            return Bearing(**dict(orders))
        named: Any = {name: float(value) for name, value in (part.split("=") for part in parts)}
        return Bearing.from_geometry(**named) if "balls" in named else Bearing(**named)
    except InputError:
        raise
    except (TypeError, ValueError):
        raise InputError(
            f"--bearing is '{text}'. Give BPFI,BPFO,BSF,FTF, such as 5.415,3.585,2.357,0.398, or "
            "geometry, such as balls=9,ball_diameter=7.94,pitch_diameter=39.04,contact_angle=0."
        ) from None
