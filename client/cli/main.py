"""The `scrimmage` command. Each subcommand imports what it needs only when it runs, so that `--help` is instant."""

import os
import pkgutil
import signal
import sys

import click

from scrimmage.errors import ScrimmageError
from scrimmage.games.registry import COMMANDS

from . import browsing, evaluating, experimenting, ranking, serving, training
from .options import INTERRUPTED
from .stderr import drop_failed_writes


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="scrimmage")
def scrimmage() -> None:
    """Train and evaluate reinforcement-learning agents."""


def _add_command(name: str, place: str, summary: str) -> None:
    """One of a game's own, which is imported only when it is run."""

    @scrimmage.command(name, help=summary, add_help_option=False, context_settings={"ignore_unknown_options": True})
    @click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
    def command(arguments: tuple[str, ...]) -> None:
        own = pkgutil.resolve_name(place)
        with own.make_context(name, list(arguments), click.get_current_context().parent) as context:
            own.invoke(context)


for _module in (training, evaluating, ranking, experimenting, browsing, serving):
    for _command in _module.COMMANDS:
        scrimmage.add_command(_command)
for _name, (_place, _summary) in COMMANDS.items():
    _add_command(_name, _place, _summary)


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy does no algebra here, and each thread costs memory
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # its log lines would only repeat the errors reported here
    drop_failed_writes()
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)  # as Ctrl-C, until a command has services to stop
    try:
        scrimmage.main(prog_name="scrimmage", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        sys.exit(INTERRUPTED)
    except (ScrimmageError, OSError) as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(getattr(error, "exit_status", 1))
