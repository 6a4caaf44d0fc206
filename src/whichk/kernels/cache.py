"""Compiled kernels, kept on disk between runs.

Numba's own cache watches only the file that a kernel is in, so it would go on serving old code after a
change to a helper in another file. It also fails the call if one of its files is damaged.
"""

import os
import pickle
from contextlib import suppress
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any
from uuid import uuid4

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

CHECKSUM_BYTES = sha256().digest_size


def _short_hash(*parts: Any) -> str:
    return sha256(repr(parts).encode()).hexdigest()[:16]


SOURCE_HASH = _short_hash(
    *sorted(file.read_bytes() for file in files(__package__).iterdir() if file.name.endswith(".py"))
)


class KernelCache(FunctionCache):
    """Numba picks the folder, and raises RuntimeError if none can be written."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file: Any = _Files(Path(self.cache_path), self._impl.filename_base)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(OSError):
            return super().load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


class _Files:
    """One file for each set of argument types, with no index that two processes could write at once."""

    def __init__(self, folder: Path, kernel: str) -> None:
        self._folder, self._kernel = folder, kernel

    def load(self, key: Any) -> Any:
        stored = self._path(key).read_bytes()
        checksum, code = stored[:CHECKSUM_BYTES], stored[CHECKSUM_BYTES:]
        return pickle.loads(code) if checksum == sha256(code).digest() else None

    def save(self, key: Any, compiled: Any) -> None:
        code, draft = dumps(compiled), self._folder / f"{uuid4().hex}.tmp"
        try:
            draft.write_bytes(sha256(code).digest() + code)
            os.replace(draft, self._path(key))
        finally:
            draft.unlink(missing_ok=True)
        for other in self._folder.glob("*.nb[ci]"):
            if SOURCE_HASH not in other.name:
                other.unlink(missing_ok=True)

    def _path(self, key: Any) -> Path:
        """Numba's `key` holds the argument types and the kind of CPU."""
        return self._folder / f"{self._kernel}.{SOURCE_HASH}.{_short_hash(numba.__version__, key)}.nbc"
