"""The cache of compiled kernels, on a copy of the package with two tiny kernels of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import whichk

HELPER = "from whichk.kernels.jit import kernel\n@kernel(inner=True)\ndef step(x):\n    return x + {}\n"
OUTER = """
from whichk.kernels.helper import kernel, step
@kernel()
def outer(x):
    return step(x)
"""
CALL = """
from whichk.kernels.outer import outer
{}
print(outer(1), outer(0.5), "cached" if len(outer.stats.cache_hits) == 2 else "compiled")
"""


def test_cache_follows_helpers_and_survives_damage(tmp_path):
    kernels, cache = tmp_path / "whichk" / "kernels", tmp_path / "cache"
    shutil.copytree(Path(whichk.__file__).parent / "kernels", kernels, ignore=lambda *_: ["__pycache__"])
    (kernels.parent / "__init__.py").touch()
    (kernels / "outer.py").write_text(OUTER)

    def run(before=""):
        environment = os.environ | {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(cache)}
        command = [sys.executable, "-B", "-c", CALL.format(before)]
        return subprocess.run(command, env=environment, capture_output=True, text=True).stdout.strip()

    (kernels / "helper.py").write_text(HELPER.format(1))
    assert run() == "2 1.5 compiled"
    (kernels / "helper.py").write_text(HELPER.format(5))
    assert run() == "6 5.5 compiled"
    emptied, altered = cache.rglob("*.nb?")  # those of the old helper are gone
    emptied.write_bytes(b"")
    altered.write_bytes(altered.read_bytes()[:500] + bytes(500) + altered.read_bytes()[1000:])
    assert run() == "6 5.5 compiled"
    assert run() == "6 5.5 cached"
    # A file in the folder's place stops even root from writing.
    spoil = "import shutil; folder = outer.stats.cache_path; shutil.rmtree(folder); open(folder, 'w')"
    assert run(spoil) == "6 5.5 compiled"
