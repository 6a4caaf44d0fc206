"""What the server holds for each browser tab: one table and one run."""

import logging
import threading
from collections import OrderedDict, deque
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any

from starlette.exceptions import HTTPException

from whichk.choose import choose_k
from whichk.explorer import limits
from whichk.explorer.failures import MENDABLE, described
from whichk.explorer.settings import Options
from whichk.explorer.tables import Opened
from whichk.result.result import Result

REMEMBERED = 1000  # tabs whose table had to give way


class Run:
    """`choose_k` on a thread of its own. It waits for the run that it replaces, so runs never pile up."""

    def __init__(self, table: Opened, options: Options, after: "Run | None") -> None:
        self.table, self.options = table, options
        self.stage, self.fraction = "Starting", 0.0
        self.result: Result | None = None
        self.failure: dict[str, Any] | None = None
        self.ended, self._cancelled = threading.Event(), threading.Event()
        threading.Thread(target=self._work, args=(after and after.ended,), daemon=True).start()

    def cancel(self) -> None:
        self._cancelled.set()

    def _work(self, earlier_ended: threading.Event | None) -> None:
        try:
            if earlier_ended:
                earlier_ended.wait()
            self._progress("Reading the rows", 0.0)
            self.result = choose_k(self.table.source, **self.options.values, progress=self._progress)
        except CancelledError:
            self.failure = {"error": "The run was cancelled."}
        except Exception as error:
            self.failure = described(error)
            if not isinstance(error, MENDABLE):
                logging.getLogger(__name__).exception("The run failed")
        finally:
            self.ended.set()

    def _progress(self, stage: str, fraction: float) -> None:
        if self._cancelled.is_set():
            raise CancelledError
        self.stage, self.fraction = stage, fraction


@dataclass(eq=False)
class Desk:
    """The page numbers its changes in turn, so that a late one can never undo a newer one."""

    table: Opened
    table_turn: int
    run: Run | None = None
    run_turn: int = 0

    def cancel(self) -> None:
        if self.run:
            self.run.cancel()

    def start(self, turn: int, table_turn: Any, options: Options) -> None:
        _check_turn(table_turn == self.table_turn and turn > self.run_turn)
        self.cancel()
        self.run, self.run_turn = Run(self.table, options, after=self.run), turn

    def run_at(self, turn: int) -> Run:
        _check_turn(self.run is not None and turn == self.run_turn)
        assert self.run is not None
        return self.run


class Desks:
    """The least recently used tab gives way. Only the event loop calls this, so it needs no lock."""

    def __init__(self) -> None:
        self._by_tab: OrderedDict[str, Desk] = OrderedDict()
        self._crowded_out: deque[str] = deque(maxlen=REMEMBERED)

    def __getitem__(self, tab: str) -> Desk:
        if tab not in self._by_tab:
            raise HTTPException(
                410,
                "This table was closed to make room for those in newer tabs."
                if tab in self._crowded_out
                else "The explorer has been restarted, and no longer holds this table.",
            )
        self._by_tab.move_to_end(tab)
        return self._by_tab[tab]

    def put(self, tab: str, turn: int, table: Opened) -> None:
        _check_turn(tab not in self._by_tab or turn > self._by_tab[tab].table_turn)
        self.close(tab)
        self._by_tab[tab] = Desk(table, turn)
        while len(self._by_tab) > limits.TABS or self._held_bytes() > limits.HELD_BYTES:
            self.close(oldest := next(iter(self._by_tab)))
            self._crowded_out.append(oldest)

    def close(self, tab: str) -> None:
        if desk := self._by_tab.pop(tab, None):
            desk.cancel()

    def _held_bytes(self) -> int:
        return sum(desk.table.n_bytes for desk in self._by_tab.values())


def _check_turn(is_newest: bool) -> None:
    if not is_newest:
        raise HTTPException(409, "A newer table or run has taken this one's place.")
