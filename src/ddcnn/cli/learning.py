"""The commands that start from a data set: demo, evaluate, train and fetch."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import ddcnn
from ddcnn.cli import options as o
from ddcnn.cli import text
from ddcnn.cli.output import check_destination, note, progress_bar, say, show, write_report
from ddcnn.cli.using import monitoring

_MODELS = "auto, ddcnn, cnn, dnn or svm."


def demo(
    output: Annotated[Path, Option("--output", "-o", help="The folder to fill.")] = Path(
        "ddcnn-demo"
    ),
    monitor: Annotated[bool, Option("--monitor", help="Watch simulated pumps live.")] = False,
    port: o.Port = None,
    report: o.Report = None,
    as_json: o.Json = False,
) -> None:
    """Run the whole job on simulated pumps, ending in a report."""
    from ddcnn.data import simulate_pump, write_demo
    from ddcnn.model.evidence import explain

    if monitor:
        return monitoring().demo(output, port=port)
    check_destination(report, ".html", ".htm")
    manifest = write_demo(output)
    note(f"Simulated four pumps in five conditions: {manifest}")
    dataset = replace(ddcnn.read_dataset(manifest), source="simulated pumps")
    with progress_bar() as progress:
        evaluation = ddcnn.evaluate(dataset, ["auto", "ddcnn"], steps=200, progress=progress)
        model = ddcnn.train(dataset, steps=200, progress=progress)
    model.save(output / "pumps.ddcnn")
    name = "A fifth simulated pump, in fact clogged"
    recording = simulate_pump("clogged", pump=5, seconds=8, seed=1)
    diagnosis = model.diagnose(recording)
    show(evaluation.to_dict(), text.evaluation, as_json)
    if not as_json:
        say(f"\n{name}, is diagnosed as: {diagnosis.label}. {diagnosis.reason or ''}")
        say("The network had a short budget here, to keep the demo quick.")
        files = map(str, (output / "pumps.ddcnn", manifest))
        say(f"Next, try: ddcnn diagnose {shlex.join(files)}")
    evidence = {name: explain(model, recording, diagnosis)}
    write_report(output / "diagnosis.html", "diagnosis_page", model, {name: diagnosis}, evidence)
    write_report(report or output / "report.html", "evaluation_page", evaluation)


@o.taking(o.DATASET)
@o.taking(o.TRAIN)
def evaluate(
    data: o.Data,
    model: Annotated[list[str] | None, Option(help=f"{_MODELS} Repeat it to compare.")] = None,
    folds: Annotated[
        int | None, Option(help="At most this many folds: 5, or 10 with --paper.")
    ] = None,
    paper: Annotated[
        bool, Option("--paper", help="Run the paper's experiment, which leaks.")
    ] = False,
    report: o.Report = None,
    as_json: o.Json = False,
    workers: o.Workers = None,
    cluster: o.Cluster = None,
    scaling: Annotated[str | None, Option(help="standard, or unit: 0 to 1, as in --paper.")] = None,
    **given: Any,
) -> None:
    """Score models on recordings that they were not trained on."""
    check_destination(report, ".html", ".htm")
    with progress_bar() as progress:
        evaluation = ddcnn.evaluate(
            ddcnn.read_dataset(data, **o.chosen(o.DATASET, given)),
            model,
            folds=folds,
            paper=paper,
            scaling=scaling,
            workers=workers,
            cluster=cluster,
            progress=progress,
            **o.chosen(o.TRAIN, given),
        )
    show(evaluation.to_dict(), text.evaluation, as_json)
    write_report(report, "evaluation_page", evaluation)


@o.taking(o.DATASET)
@o.taking(o.TRAIN)
def train(
    data: o.Data,
    output: Annotated[Path, Option("--output", "-o", help="The model file to write.")],
    model: Annotated[str, Option(help=_MODELS)] = "auto",
    report: o.Report = None,
    as_json: o.Json = False,
    **given: Any,
) -> None:
    """Train a model and save it."""
    from ddcnn.model.file import is_model

    check_destination(report, ".html", ".htm")
    check_destination(output, output.suffix.lower() if is_model(output) else ".ddcnn")
    with progress_bar() as progress:
        dataset = ddcnn.read_dataset(data, **o.chosen(o.DATASET, given))
        trained = ddcnn.train(dataset, model, progress=progress, **o.chosen(o.TRAIN, given))
    trained.save(output)
    show(trained.to_dict(), text.model, as_json)
    note(f"Saved: {output}")
    write_report(report, "model_page", trained)


def fetch(
    name: Annotated[str, Argument(help="The data set: cwru.")],
    output: Annotated[Path | None, Option("--output", "-o", help="By default, a cache.")] = None,
    base_url: Annotated[str | None, Option(help="A mirror of the publisher's files.")] = None,
    as_json: o.Json = False,
) -> None:
    """Download a public data set, and print the path of its manifest."""
    from ddcnn import data

    with progress_bar() as progress:
        manifest = data.fetch(
            name,
            output,
            base_url=base_url,
            progress=lambda n, total: progress("downloading", n / total),
        )
    note(data.PUBLISHED[name.strip().lower()].credit)
    show({"manifest": str(manifest)}, lambda result: result["manifest"], as_json)
