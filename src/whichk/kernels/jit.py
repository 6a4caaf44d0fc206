"""The one way in which kernels are compiled."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

from whichk.kernels.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Lets sums vectorise, and unlike fastmath=True keeps NaN and infinity.
REORDER = {"reassoc", "contract", "nsz"}


def kernel(*, fastmath: set[str] | bool = False, inner: bool = False) -> Callable[[Function], Function]:
    """Compile on first call, without the GIL, cached where a folder is writable.

    An `inner` kernel is called by other kernels only, and skips the slow-to-compile Python wrapper.
    """
    options: dict[str, Any] = {
        "nogil": True,
        "fastmath": fastmath,
        "error_model": "numpy",
        "no_cfunc_wrapper": True,
        "no_cpython_wrapper": inner,
    }

    def decorate(function: Function) -> Function:
        compiled: Any = njit(**options)(function)
        if not inner:
            with suppress(RuntimeError):
                compiled._cache = KernelCache(function)
        return cast(Function, compiled)

    return decorate


@contextmanager
def on_compile(announce: Callable[[], None]) -> Iterator[None]:
    """Call `announce` whenever a kernel has to be compiled rather than loaded from the cache."""

    class Listener(event.Listener):
        def on_start(self, _: event.Event) -> None:
            announce()

        def on_end(self, _: event.Event) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
