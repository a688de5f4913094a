"""The `shapewright` command. Heavy imports wait until a command needs them."""

import logging
import sys

import typer

from ..errors import user_message
from .check import check
from .doctor import doctor, get_encoder
from .export import dataset, export
from .generate import blend, fix, generate, resample, vary
from .train import evaluate, train

app = typer.Typer(
    help="Generate furniture that is editable, real-sized and stands up.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
for command in (
    generate,
    resample,
    blend,
    vary,
    fix,
    check,
    export,
    dataset,
    train,
    evaluate,
    get_encoder,
    doctor,
):
    app.command()(command)


def main() -> None:
    """Run the command line, and report a refusal as a message with no traceback."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger(__name__.rpartition(".")[0]).setLevel(logging.INFO)
    try:
        app(prog_name="shapewright")
    except Exception as error:
        if not (words := user_message(error)):
            raise
        sys.exit(f"shapewright: {words}")
