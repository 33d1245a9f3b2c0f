"""The options that commands share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from ddcnn.errors import InputError

if TYPE_CHECKING:
    from ddcnn.recording import Bearing


def _panel(title: str) -> Callable[[str], Any]:
    return lambda text: Option(help=text, rich_help_panel=title)


_files, _learning, _network = _panel("Reading files"), _panel("Training"), _panel("The network")

Data = Annotated[
    Path, Argument(help="A manifest, a folder with a subfolder per label, or a table.")
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model file from ddcnn train.")]
Report = Annotated[Path | None, Option(help="Write an HTML report to this file.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Workers = Annotated[int | None, Option(min=1, help="Processes to use. By default, one per core.")]
Cluster = Annotated[str | None, Option(help="Run on the Dask scheduler at this address.")]
Port = Annotated[int | None, Option(min=0, max=65535, help="The dashboard's port.")]

SampleRate = Annotated[float | None, _files("In Hz, for files that state none.")]
Channels = Annotated[str | None, _files("Names or positions, with commas between them.")]
Unit = Annotated[str | None, _files("Such as g or mm/s, for files that state none.")]
Sensitivity = Annotated[float | None, _files("In mV/g, to turn volts into acceleration.")]
Rpm = Annotated[float | None, _files("The shaft speed.")]
BearingText = Annotated[
    str | None,
    _files(
        "BPFI,BPFO,BSF,FTF as multiples of shaft speed, or geometry as "
        "'balls=9, ball_diameter=7.94, pitch_diameter=39.04'."
    ),
]
Rows = Annotated[
    bool, Option("--rows", help="Each row is a signal.", rich_help_panel="Reading files")
]
LabelColumn = Annotated[str | None, _files("The column of a long table that holds the label.")]
GroupColumn = Annotated[str | None, _files("The column that holds the machine or condition.")]

Across = Annotated[str | None, _learning("The column whose values are held out whole.")]
Window = Annotated[float | None, _learning("Seconds of signal in one decision.")]
Healthy = Annotated[str | None, _learning("The label that means no fault.")]
Seed = Annotated[int, _learning("The same seed gives the same model.")]
Frame = Annotated[int, _network("Samples in the network's input.")]
Steps = Annotated[int | None, _network("The most steps before early stopping: 1500.")]
Epochs = Annotated[int | None, _network("Train for this many epochs, with no early stopping.")]
Fusion = Annotated[str, _network("average, or dense for one more softmax layer.")]
Scaling = Annotated[str | None, _network("standard, or unit for 0 to 1 as with --paper.")]

_READ = "sample_rate", "channels", "unit", "sensitivity", "rpm", "rows"
_COLUMNS = "label_column", "group_column"
_TRAIN = "across", "window", "healthy", "seed", "frame", "steps", "epochs", "fusion"


def for_reading(context: Context) -> dict[str, Any]:
    """The keywords of `read`, from the options of the same names."""
    given = context.params
    return {name: given[name] for name in _READ} | {"bearing": _bearing(given["bearing"])}


def for_dataset(context: Context) -> dict[str, Any]:
    return for_reading(context) | {name: context.params[name] for name in _COLUMNS}


def for_training(context: Context) -> dict[str, Any]:
    return {name: context.params[name] for name in _TRAIN if context.params[name] is not None}


def _bearing(text: str | None) -> "Bearing | None":
    from ddcnn.recording import Bearing

    if text is None:
        return None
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
