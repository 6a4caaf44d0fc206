"""The evidence on all the training tables, in batches that a cache keeps."""

import hashlib
import pickle
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import numpy as np
import sources
from cases import observe
from simulate import FAMILIES, simulated

import whichk

BATCH = 50
REAL_CASES = {
    "tables": (60, 25, 300),
    "texts": (100, 15, 400),
    "words": (100, 15, 300),
}  # least, a class, most
GATHERING = ("kernels", "data/columns", "fitting", "methods", "verdict")
# These work on the evidence once it is gathered.
LATER = (
    "features",
    "network",
    "search",
    "cut",
    "decision",
    "borders",
    "handover",
    "reasons",
    "finish",
    "networks",
    "ranking",
    "rankers",
    "sorters",
    "calibration",
    "train",
    "golden",
)


@cache
def code_key():
    """Changes with any code that the evidence passes through, so that a cache never serves stale evidence."""
    folders = [Path(__file__).parent, *(Path(whichk.__file__).parent / name for name in GATHERING)]
    files = [path for folder in folders for path in sorted(folder.glob("*.py")) if path.stem not in LATER]
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:12]


def batches(real, store, share):
    """(family, source, first seed) of each batch. `share` scales how many there are."""
    counts = {(draw.__name__, ""): count for draw, count in FAMILIES.items()}
    for family, source in sources.listed(real):
        least, each, most = REAL_CASES[family]
        counts[family, source] = min(
            most, least + each * len(np.unique(sources.loaded(real, store, family, source)[1]))
        )
    return [(*key, first) for key, count in counts.items() for first in range(0, round(count * share), BATCH)]


def batch(key, real, store):
    family, source, first = key
    if (path := store / code_key() / f"{family}-{source}-{first}.pickle").exists():
        return pickle.loads(path.read_bytes())
    cases = []
    for seed in range(first, first + BATCH):
        if table := sources.derived(real, store, family, source, seed) if source else simulated(family, seed):
            cases += observe(*table, family, source, seed)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(pickle.dumps(cases))
    return cases


def gathered(real, store, share=1):
    with ProcessPoolExecutor() as pool:
        return [
            case
            for cases in pool.map(partial(batch, real=real, store=store), batches(real, store, share))
            for case in cases
        ]
