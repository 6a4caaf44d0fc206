"""Parts as Dask tasks. Placing them, and running them again when a worker dies, is left to Dask."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from uuid import uuid4

import numpy as np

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


class DaskParts(Parts):
    """Each loader is a delayed partition, or a function that a worker calls. Only outcomes come back."""

    def map(self, tasks: Tasks[Outcome], workers: Workers) -> Iterator[Outcome]:
        workers.report(workers.stage)
        try:
            client = distributed.get_client()
        except ValueError:  # there is none, so Dask's own threads do the work
            yield from dask.compute(*self._delayed(tasks), num_workers=workers.size)
            return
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


def _whichk(task: Callable[[Any], Outcome], part: Any) -> Outcome:
    """Dask's dashboard shows the tasks under this function's name."""
    return task(part() if callable(part) else part)


def partitions(X: Any) -> DaskParts:
    """The rows of a Dask array, data frame or series."""
    if isinstance(X, dask.array.Array):
        return DaskParts(list((X.rechunk({1: -1}) if X.numblocks[1:] > (1,) else X).to_delayed().ravel()))
    return DaskParts(X.to_delayed())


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
