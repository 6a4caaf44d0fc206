"""Writing files so that a failure, Ctrl-C or `kill` loses nothing."""

import os
import shutil
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

FilePath = str | os.PathLike[str]
PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")
TERMINATIONS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


def check_output(path: FilePath, *, inputs: Iterable[FilePath | None] = ()) -> Path:
    """The file that `path` leads to. Raises ValueError if it cannot be written, or is part of `inputs`."""
    target, inputs = Path(os.path.realpath(os.path.expanduser(path))), list(inputs)
    if target.exists() and not target.is_file():
        problem = "it is a folder" if target.is_dir() else "it is not an ordinary file"
    elif not target.parent.is_dir():
        problem = "its folder does not exist"
    elif target.exists() and any(
        other and os.path.exists(other) and target.samefile(other) for other in inputs
    ):
        problem = "it is the input"
    elif target.suffix.lower() in PARQUET_SUFFIXES and any(
        other and Path(os.path.realpath(other)) in target.parents for other in inputs
    ):
        problem = "Parquet files in that folder are the input"
    elif not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        problem = "it is read-only"
    else:
        return target
    raise ValueError(f"Cannot write {path}: {problem}. Give another file name.")


@contextmanager
def atomic_write(path: FilePath, *, inputs: Iterable[FilePath | None] = ()) -> Iterator[Path]:
    """Yield a draft file, with the same suffix, which replaces `path` only if the block succeeds.

    Examples
    --------
    >>> with atomic_write("model.json") as draft:  # doctest: +SKIP
    ...     draft.write_text("{}")
    """
    target = check_output(path, inputs=inputs)
    draft = target.with_name(f".whichk-{os.urandom(6).hex()}{Path(path).suffix}")
    with _tidy_on_termination():
        try:
            draft.touch(exist_ok=False)
            if target.exists():  # a private file stays private
                shutil.copymode(target, draft)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(target)
        except OSError as error:
            if error.filename not in (None, str(draft)):
                raise
            raise OSError(error.errno, error.strerror or str(error), str(path)) from error
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def _tidy_on_termination() -> Iterator[None]:
    """Let a signal that would end the process at once do so only after the block has cleaned up."""
    received = []

    def unwind(number: int, _: object) -> None:
        received.append(number)
        raise SystemExit(128 + number)

    is_main = threading.current_thread() is threading.main_thread()
    unhandled = [number for number in TERMINATIONS if is_main and signal.getsignal(number) == signal.SIG_DFL]
    try:
        for number in unhandled:
            signal.signal(number, unwind)
        yield
    finally:
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
