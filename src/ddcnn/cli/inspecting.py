"""The commands that need no training: info and analyze."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import ddcnn
from ddcnn.cli import options as o
from ddcnn.cli import text
from ddcnn.cli.output import check_destination, progress_bar, show, write_report


@o.taking(o.DATASET)
def info(
    path: Annotated[Path, Argument(help="A recording, a data set or a model.")],
    report: o.Report = None,
    as_json: o.Json = False,
    **given: Any,
) -> None:
    """Describe and check a recording, a data set or a model."""
    from ddcnn.data import audit, is_manifest
    from ddcnn.data.overview import overview
    from ddcnn.io import stream
    from ddcnn.model.file import is_model

    check_destination(report, ".html", ".htm")
    if is_model(path):
        model = ddcnn.load(path)
        show(model.to_dict(), text.model, as_json)
        write_report(report, "model_page", model)
    elif path.is_dir() or given["label_column"] or is_manifest(path):
        with progress_bar() as progress:
            progress("auditing", 0)
            found = audit(ddcnn.read_dataset(path, **o.chosen(o.DATASET, given))).to_dict()
        show(found, text.audit, as_json)
        write_report(report, "audit_page", str(path), found)
    else:
        show(overview(stream(path, **o.chosen(o.READ, given))), text.recording, as_json)
        if report:
            write_report(
                report, "analysis_page", ddcnn.analyze(ddcnn.read(path, **o.chosen(o.READ, given)))
            )


@o.taking(o.READ)
def analyze(
    file: Annotated[Path, Argument(help="A recording.")],
    machine_group: Annotated[
        str | None,
        Option(help="For the ISO 20816-3 zone: 1-rigid, 1-flexible, 2-rigid or 2-flexible."),
    ] = None,
    report: o.Report = None,
    as_json: o.Json = False,
    **given: Any,
) -> None:
    """Look at one recording with no model: levels, spectra, fault lines and severity."""
    check_destination(report, ".html", ".htm")
    analysis = ddcnn.analyze(
        ddcnn.read(file, **o.chosen(o.READ, given)), machine_group=machine_group
    )
    show(analysis.to_dict(), text.analysis, as_json)
    write_report(report, "analysis_page", analysis)
