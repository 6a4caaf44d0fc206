"""Parts as Dask tasks. Placing them, and running them again when a worker dies, is left to Dask."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import uuid4

import numpy as np

from whichk.engines.forks import PATIENCE_SECONDS, is_child, is_forked
from whichk.engines.parts import Outcome, Parts, Tasks
from whichk.engines.threads import TICK_SECONDS, Workers

try:
    import dask
    import dask.array
    import distributed
    from dask.highlevelgraph import HighLevelGraph
except ImportError as error:
    raise ImportError('Running on Dask needs an extra: pip install "whichk[dask]".') from error

GATHERED = 64  # outcomes fetched in one request
CONNECT_SECONDS = 10
COLUMN = "whichk values"


class DaskParts(Parts):
    """Each loader is a delayed partition, or a function that a worker calls. Only outcomes come back."""

    def map(self, tasks: Tasks[Outcome], workers: Workers) -> Iterator[Outcome]:
        workers.report(workers.stage)
        try:
            client = distributed.get_client()
        except ValueError:  # there is none, so Dask's own threads do the work
            with ThreadPoolExecutor(workers.size) as fresh:
                pool = {"pool": fresh} if is_child() else {}
                outcomes = dask.compute(*self._delayed(tasks), num_workers=workers.size, **pool)
            yield from outcomes
            return
        if is_forked():
            _check_not_inherited(client)
        futures = client.compute(self._delayed(tasks))
        try:
            for start in range(0, len(futures), GATHERED):
                batch = futures[start : start + GATHERED]
                while (n_done := sum(future.done() for future in batch)) < len(batch):
                    workers.report(workers.stage, (start + n_done) / len(futures))
                    with suppress(TimeoutError):
                        distributed.wait(batch, TICK_SECONDS)
                yield from client.gather(batch)
        finally:
            for future in futures:  # unlike cancelling, this spares the partitions that others still need
                future.release()

    def joined(
        self, tasks: Tasks[np.ndarray], lengths: Sequence[int] | None, dtype: np.dtype, workers: Workers
    ) -> Any:
        """A lazy array with one chunk for each part, even an empty one, so that it lines up with them."""
        name, pieces = f"whichk-rows-{uuid4().hex}", self._delayed(tasks)
        layer: Any = {(name, i): piece.key for i, piece in enumerate(pieces)}
        graph = HighLevelGraph.from_collections(name, layer, pieces)
        return dask.array.Array(graph, name, (tuple(lengths or [np.nan] * len(self)),), dtype)

    def _delayed(self, tasks: Tasks[Any]) -> list[Any]:
        run = dask.delayed(_whichk, pure=False)
        return [run(task, self.loaders[number]) for number, task in tasks.items()]


def _check_not_inherited(client: Any) -> None:
    answered = threading.Event()
    client.loop.add_callback(answered.set)
    if not answered.wait(PATIENCE_SECONDS):
        raise RuntimeError(
            "The Dask client belongs to the process that this one was forked from, and cannot work here. "
            'Start the workers with multiprocessing.get_context("spawn"), and connect in each.'
        )


def _whichk(task: Callable[[Any], Outcome], part: Any) -> Outcome:
    """Dask's dashboard shows the tasks under this function's name."""
    return task(part() if callable(part) else part)


class RowValues(dask.array.Array):
    """A value for each row of a Dask data frame: an array that can also become a column of that frame.

    `frame.assign` would compute the frame twice to join an array, and after a merge or a sort the rows need
    not come in the same order twice. But it calls whatever is callable, so the values can be worked out in
    the frame's own graph, beside the rows that they belong to.
    """

    source: Any = None
    measure: Any = None

    def __call__(self, frame: Any) -> Any:
        from dask.dataframe.dask_expr._expr import are_co_aligned

        plain = dask.array.Array(self.dask, self.name, self.chunks, self.dtype)
        if not dask.is_dask_collection(frame):
            return plain.compute()
        if self.source is None or not are_co_aligned(frame.expr, self.source.expr):
            return frame.assign(**{COLUMN: plain})[COLUMN]
        # Passing every column through stops Dask from shuffling a narrower view of the frame on its own.
        whole = self.source.to_frame() if self.source.ndim == 1 else self.source
        meta = whole._meta.assign(**{COLUMN: np.empty(0, self.dtype)})
        return whole.map_partitions(_with_column, self.measure, meta=meta, enforce_metadata=False)[COLUMN]


@dataclass(frozen=True, eq=False)
class FrameParts(DaskParts):
    """The partitions of `source`, a data frame or a series, with just `columns` unless that is None."""

    source: Any
    columns: list[Any] | None

    def joined(
        self, tasks: Tasks[np.ndarray], lengths: Sequence[int] | None, dtype: np.dtype, workers: Workers
    ) -> Any:
        array = super().joined(tasks, lengths, dtype, workers)
        values = RowValues(array.dask, array.name, array.chunks, dtype)
        values.source, values.measure = self.source, partial(_on_columns, tasks[0], self.columns)
        return values


def _on_columns(task: Callable[[Any], np.ndarray], columns: list[Any] | None, part: Any) -> np.ndarray:
    return task(part if columns is None else part[columns])


def _with_column(part: Any, measure: Callable[[Any], np.ndarray]) -> Any:
    return part.assign(**{COLUMN: measure(part)})


def partitions(X: Any, columns: list[Any] | None = None) -> DaskParts:
    """The rows of a Dask array, series or data frame, of which only some `columns` may be wanted."""
    if isinstance(X, dask.array.Array):
        return DaskParts(list((X.rechunk({1: -1}) if X.numblocks[1:] > (1,) else X).to_delayed().ravel()))
    # Tuning joins small files into one partition, by the columns wanted, and every pass needs the same parts.
    with dask.config.set({"optimization.tune.active": False}):
        return FrameParts((X if columns is None else X[columns]).to_delayed(), X, columns)


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """Make the cluster whose scheduler is at `address` the current one."""
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise ValueError(
            f"No Dask scheduler answers at {address}. Check the address, such as tcp://host:8786."
        ) from error
    with client:
        yield client
