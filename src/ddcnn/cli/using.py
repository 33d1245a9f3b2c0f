"""The commands that use a trained model: diagnose, monitor and export."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import ddcnn
from ddcnn.cli import options as o
from ddcnn.cli import text
from ddcnn.cli.output import check_destination, complain, note, progress_bar, show, write_report
from ddcnn.errors import InputError
from ddcnn.parallel import in_processes

if TYPE_CHECKING:
    from ddcnn.data.reading import Blocks
    from ddcnn.model import Diagnosis, Model

_FEW_FILES = 200  # do not repay the start of a process
_FILES_PER_JOB = 500
_EXPLAINED = 10  # recordings in a report, worst first


@o.taking(o.READ)
def diagnose(
    model_file: o.ModelFile,
    files: Annotated[list[Path], Argument(help="Recordings, folders or manifests.")],
    report: o.Report = None,
    as_json: o.Json = False,
    workers: o.Workers = None,
    cluster: o.Cluster = None,
    **given: Any,
) -> None:
    """Give a verdict on each recording. Exits with 1 if any could not be diagnosed."""
    from ddcnn.data.reading import find_recordings

    check_destination(report, ".html", ".htm")
    model = ddcnn.load(model_file)
    found = find_recordings(files, **o.chosen(o.READ, given))
    size = min(_FILES_PER_JOB, len(found) // 32 + 1)
    workers = workers or (1 if len(found) <= _FEW_FILES else None)
    jobs = [([blocks for _, blocks in found[i : i + size]],) for i in range(0, len(found), size)]
    outcomes: list[Diagnosis | str] = []
    with progress_bar() as progress:
        for part in in_processes(_diagnose_each, model, jobs, workers=workers, cluster=cluster):
            outcomes += part
            progress("diagnosing", len(outcomes) / len(found))
    results = [
        ({"error": outcome} if isinstance(outcome, str) else outcome.to_dict()) | {"source": name}
        for (name, _), outcome in zip(found, outcomes, strict=True)
    ]
    show(results, text.diagnoses, as_json)
    errors = [outcome for outcome in outcomes if isinstance(outcome, str)]
    for error in errors:
        complain(error)
    if report:
        done = [
            (*file, d) for file, d in zip(found, outcomes, strict=True) if not isinstance(d, str)
        ]
        write_report(report, "diagnosis_page", model, *_worst_first(model, done), errors)
    if errors:
        raise Exit(1)


def _diagnose_each(model: "Model", files: Sequence["Blocks"]) -> list["Diagnosis | str"]:
    outcomes: list[Diagnosis | str] = []
    for blocks in files:
        try:
            outcomes.append(model.diagnose(blocks()))
        except InputError as error:
            outcomes.append(str(error))
    return outcomes


def _worst_first(
    model: "Model", done: list[tuple[str, "Blocks", "Diagnosis"]]
) -> tuple[dict[str, "Diagnosis"], dict[str, Any]]:
    from ddcnn.model.evidence import explain

    done = sorted(done, key=lambda each: (each[2].label == model.normal, bool(each[2].cause)))
    evidence = {name: explain(model, blocks(), said) for name, blocks, said in done[:_EXPLAINED]}
    return {name: said for name, _, said in done}, evidence


def monitoring() -> Any:
    try:
        return import_module("ddcnn.monitor")
    except ModuleNotFoundError as error:
        raise InputError(
            f"The monitor needs {error.name}. Install ddcnn with its monitor extra: in its folder, "
            'pip install ".[monitor]"'
        ) from error


def monitor(
    config: Annotated[Path, Argument(help="A TOML file that lists the machines.")],
    port: o.Port = None,
) -> None:
    """Watch machines live, with alarms, history and a dashboard."""
    monitoring().run(config, port=port)


def export(
    model_file: o.ModelFile,
    output: Annotated[Path, Option("--output", "-o", help="The ONNX file to write.")],
) -> None:
    """Write a network model as one ONNX file for other runtimes."""
    from ddcnn.model.export import export as write

    check_destination(output, ".onnx")
    write(ddcnn.load(model_file), output)
    note(f"Saved: {output}")
