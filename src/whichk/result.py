"""The object that users hold."""

from whichk.findings import Findings


class Result(Findings):
    pass
