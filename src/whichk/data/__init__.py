"""From files and frames to clean numeric rows, with notes. Polars is loaded only for files and frames."""

from whichk.data.columns.schema import Schema
from whichk.data.errors import OptionError
from whichk.data.files import read
from whichk.data.output import atomic_write, check_output
from whichk.data.source import Source
from whichk.data.table import Table, prepare

__all__ = ["OptionError", "Schema", "Source", "Table", "atomic_write", "check_output", "prepare", "read"]
