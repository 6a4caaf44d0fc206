"""How much input is accepted. Each limit is far above real use, and is checked before the long work."""

from whichk.engines.machine import memory_bytes
from whichk.wording import column_label

MAX_COLUMNS = 100_000
MAX_SPARSE_COLUMNS = 2**22
MAX_CATEGORIES = 1_000  # of a text column that is one-hot encoded
MAX_CELL_BYTES = 1_000_000
MAX_UNPACKED_BYTES = 4 * 10**9
MAX_PACKING, PACKING_GRACE_BYTES = 500, 250 * 10**6  # real tables shrink 3 to 50 times
ROW_MEMORY = 8


def check_shape(n_rows: int, n_columns: int, *, sparse: bool = False) -> None:
    most = MAX_SPARSE_COLUMNS if sparse else MAX_COLUMNS
    if n_columns > most:
        raise ValueError(
            f"The table has {n_columns:,} columns, and the limit is {most:,}. "
            "Check that each row is one item, or keep fewer columns."
        )
    if not n_rows or not n_columns:
        raise ValueError(
            f"The table has no {'columns' if n_rows else 'rows'}, so there is nothing to cluster."
        )
    check_memory(ROW_MEMORY * n_rows, f"Labelling {n_rows:,} rows", "Use a sample of them.")


def check_cell(n_bytes: int, column: str) -> None:
    if n_bytes > MAX_CELL_BYTES:
        raise ValueError(
            f"A cell in {column_label(column)} holds {n_bytes:,} bytes, and the limit is {MAX_CELL_BYTES:,}. "
            "Look for a quote that is never closed, or remove the column."
        )


def check_unpacked(n_bytes: int, n_packed_bytes: int, name: str) -> None:
    if n_bytes > MAX_UNPACKED_BYTES:
        limit = f"{MAX_UNPACKED_BYTES / 1e9:g} GB"
    elif n_bytes > max(PACKING_GRACE_BYTES, MAX_PACKING * n_packed_bytes):
        limit = f"{MAX_PACKING} times its size"
    else:
        return
    raise ValueError(
        f"{name} unpacks to more than {limit}, the limit for a compressed file. "
        "If it is a real table, unpack it first or save it as Parquet."
    )


def check_memory(n_bytes: int, job: str, way_out: str = "Use fewer rows or columns.") -> None:
    """Refuse a `job` (the subject of the message) that needs more memory than there is."""
    if n_bytes > 2**27 and n_bytes > (there_is := memory_bytes()):
        raise ValueError(
            f"{job} needs about {n_bytes / 1e9:,.1f} GB of memory, and this machine has "
            f"{there_is / 1e9:,.1f} GB. {way_out}"
        )
