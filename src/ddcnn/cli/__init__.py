"""The command line: parse, call, print. Each command imports what it needs when it runs."""

import sys

import typer

from ddcnn import __version__
from ddcnn.cli import inspecting, learning, using
from ddcnn.cli.output import complain
from ddcnn.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    learning.demo,
    inspecting.info,
    inspecting.analyze,
    learning.evaluate,
    learning.train,
    using.diagnose,
    using.monitor,
    using.export,
    learning.fetch,
):
    app.command()(command)


def _version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _ddcnn(
    version: bool = typer.Option(False, "--version", callback=_version, help="Show the version."),
) -> None:
    """Tell what is wrong with a machine from its vibration. Start with: ddcnn demo"""


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="ddcnn")
    except InputError as error:
        complain(str(error))
        sys.exit(1)
