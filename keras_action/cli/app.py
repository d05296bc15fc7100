"""The commands. Each imports what it needs, so that `--help` loads no framework."""

import sys

import typer

from keras_action.cli import actionvlad, check, demo, exporting, localize, predicting, training
from keras_action.cli.console import load_keras, show_warnings_as_lines, tell
from keras_action.errors import KerasActionError

app = typer.Typer(
    help="Video action recognition for Keras 3. New here? Run `keras-action demo`.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(demo.demo)


@app.command()
def models() -> None:
    """List the models, their size and their published weights."""
    load_keras()
    from keras_action import zoo

    print(f"{'model':<20}{'parameters':>11}{'GMAC':>7}  weights (licence)")
    for model in zoo.MODELS.values():
        weights = ", ".join(f"{name} ({licence})" for name, licence in model.licences().items())
        print(f"{model.name:<20}{model.parameters / 1e6:>9.2f} M{model.gmac:>7.1f}  {weights or 'none'}")
    print("\nWith 400 classes, for one RGB clip of 8 segments (25 for ActionVLAD) at 224x224.")
    print("Any model also takes a checkpoint's path.")


for command in (check.check, *training.COMMANDS, *predicting.COMMANDS, *exporting.COMMANDS, *actionvlad.COMMANDS):
    app.command()(command)
app.add_typer(localize.app, name="localize")


def run() -> None:
    show_warnings_as_lines()
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="keras-action", standalone_mode=False))
    except typer.TyperException as error:
        tell(f"error: {error.format_message().rstrip('.')}; see --help")
        sys.exit(2)
    except KerasActionError as error:
        tell(f"error: {error}")
    except OSError as error:
        tell(f"error: {error.filename or 'a file'}: {error.strerror or error}; check the path and the free space")
    sys.exit(1)
