"""How the command behaves as a process: errors, Ctrl-C and progress."""

import io
import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import typer
from typer.core import TyperCommand

from whichk.wording import isolated

Outcome = TypeVar("Outcome")

BAD_INPUT, BAD_USAGE, INTERRUPTED, READER_LEFT = 1, 2, 130, 141
PATIENCE = 0.7  # seconds of work before a progress bar is worth showing


def say(message: str) -> None:
    print(isolated(message), file=sys.stderr, flush=True)


class _Sectioned(TyperCommand):
    """Plain help, with the options under their headings. Typer shows those only in its boxed help."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            usual = "Arguments" if parameter.param_type_name == "argument" else "Options"
            if record := parameter.get_help_record(ctx):
                sections.setdefault(getattr(parameter, "rich_help_panel", None) or usual, []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)


def run(command: Callable[..., None], name: str, words: list[str]) -> int:
    """Run `command`, turning whatever the user can mend into one sentence and an exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a column's name may not fit the terminal's encoding
    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    settings = {"help_option_names": ["-h", "--help"], "max_content_width": 110}
    app.command(cls=_Sectioned, context_settings=settings)(command)
    try:
        status = app(words, prog_name=name, standalone_mode=False) or 0
        sys.stdout.flush()
    except (KeyboardInterrupt, typer.Abort):
        status = INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return READER_LEFT
    except OSError as error:
        say(f"whichk: {error.filename}: {error.strerror}." if error.filename else f"whichk: {error}")
        return BAD_INPUT
    except (ValueError, TypeError, ImportError) as error:
        say(f"whichk: {error}")
        return BAD_INPUT
    except MemoryError:
        say("whichk: There is not enough memory for this table. Use fewer rows or columns.")
        return BAD_INPUT
    except typer.TyperException as error:
        say(f"whichk: {error.format_message().rstrip('.')}. See {name} --help.")
        return BAD_USAGE
    if status == INTERRUPTED:
        say("whichk: Stopped.")
        os._exit(INTERRUPTED)  # without waiting for the threads that are still at work
    return status


def interruptible(work: Callable[[], Outcome]) -> Outcome:
    """Do `work` on another thread, so that Ctrl-C is heard even inside a parser or the compiler."""
    outcomes: list[Outcome] = []
    errors: list[BaseException] = []

    def attempt() -> None:
        try:
            outcomes.append(work())
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=attempt, daemon=True)
    thread.start()
    while thread.is_alive():
        thread.join(0.05)
    if errors:
        raise errors[0]
    return outcomes[0]


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Yield `progress(stage, fraction)`. The bar appears on a terminal only, and only if the work lasts."""
    state: dict[str, Any] = {"description": "starting", "completed": 0.0}
    done = threading.Event()

    def draw() -> None:
        if done.wait(PATIENCE):
            return
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

        columns = (
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeElapsedColumn(),
        )
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(total=1.0, **state)
            while not done.wait(0.1):
                bar.update(task, **state)

    painter = threading.Thread(target=draw, daemon=True)
    if sys.stderr.isatty():
        painter.start()
    try:
        yield lambda stage, fraction: state.update(description=stage, completed=fraction)
    finally:
        done.set()
        if painter.is_alive():
            painter.join()


@contextmanager
def drift_notice() -> Iterator[None]:
    """Tell of drift in a plain line once the work is over, rather than as Python shows a warning."""
    from whichk.result.drift import DriftWarning

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DriftWarning)
        yield
    for warning in caught:
        say(f"whichk: Warning: {warning.message}")


@contextmanager
def compile_notice() -> Iterator[None]:
    """Say once, if it happens, why a first run is slow."""
    from whichk.kernels.jit import on_compile

    said = threading.Lock()

    def announce() -> None:
        if said.acquire(blocking=False):
            say("whichk: Compiling for this machine, which takes some seconds, once.")

    with on_compile(announce):
        yield
