"""The `whichk` command. Nothing heavy is imported until there is work to do."""

import gc
import sys
from collections.abc import Sequence

from whichk.cli.commands import COMMANDS, choose
from whichk.cli.terminal import run


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command with `arguments` (by default, those of the process) and return its exit status."""
    words = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if arguments is None:
        # Imports make most of a short run's objects and free none, so frequent collection is a waste.
        gc.set_threshold(500_000)
    if words[0] in COMMANDS:
        status = run(COMMANDS[words[0]], f"whichk {words[0]}", words[1:])
    else:
        status = run(choose, "whichk", words)
    if arguments is None:
        gc.freeze()
    return status
