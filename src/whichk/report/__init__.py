"""The report: one page that holds its own figures and style, and runs no script."""

from whichk.report.page import render, write_report

__all__ = ["render", "write_report"]
