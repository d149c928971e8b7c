"""This package holds the `okgin` command.

Each command imports what it needs when it runs, so that playing never loads torch.
"""

import errno
import functools
import os
import signal
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Annotated, Any, NoReturn

import typer

from gin_agents.cli import advise, evaluate, exploit, export, grade, play, review, serve, sweep, train
from gin_agents.parallel.interrupts import OTHER_STOP_SIGNALS
from gin_agents.reporting.terminal import printable
from gin_env import __version__
from gin_env.io.errors import IN_A_COMMAND, Failure, InputError
from gin_env.io.shell import for_pasting

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _keeping_tracebacks(command: Callable[..., None]) -> Callable[..., None]:
    """Typer takes any EOFError for a closed prompt, and prints only "Aborted!"."""

    @functools.wraps(command)
    def run(*arguments: Any, **options: Any) -> None:
        try:
            command(*arguments, **options)
        except EOFError as error:
            raise RuntimeError("a file or a pipe ended early") from error

    return run


for command in (
    *(train.train, evaluate.evaluate, grade.grade, exploit.exploit, export.export, serve.serve),
    *(advise.advise, play.play, review.review, sweep.sweep),
):
    app.command()(_keeping_tracebacks(command))


def _show_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Train, benchmark and export gin rummy bots."""


def _fail(message: object, status: int) -> NoReturn:
    print(f"okgin: {printable(str(message))}", file=sys.stderr)
    sys.exit(status)


def _is_closed_pipe(error: OSError) -> bool:
    """Windows calls it an invalid argument."""
    is_windows_form = os.name == "nt" and error.errno == errno.EINVAL and error.strerror == os.strerror(errno.EINVAL)
    return isinstance(error, BrokenPipeError) or (is_windows_form and not error.filename)


def _show_warning(message: Any, *_: Any, **__: Any) -> None:
    print(f"okgin: warning: {printable(str(message))}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> None:
    """Exit status: 2 for a user's mistake, 1 for work that failed, 130 after Ctrl-C. A bug keeps its traceback."""
    warnings.showwarning = _show_warning
    for number in OTHER_STOP_SIGNALS:
        signal.signal(number, signal.default_int_handler)  # so that they too clean up
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")
    outside = IN_A_COMMAND.set(True)
    try:
        app(
            args=arguments,
            prog_name="okgin",
            obj=for_pasting("okgin", *(sys.argv[1:] if arguments is None else arguments)),
        )
    except KeyboardInterrupt:
        sys.exit(130)
    except InputError as error:
        _fail(error, 2)
    except OSError as error:
        if _is_closed_pipe(error):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(1)
        message = f"{error.strerror}: {error.filename}" if error.filename else error.strerror or error
        _fail(message, 1 if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EIO) else 2)
    except MemoryError:
        _fail("it ran out of memory", 1)
    except ModuleNotFoundError as error:
        _fail(f"this needs the package {error.name!r}, which is not installed", 2)
    except Failure as error:
        _fail(error, 1)
    finally:
        IN_A_COMMAND.reset(outside)
