"""How a table was written. It is settled once, and serves for reading, streaming, new rows and the labels."""

from dataclasses import dataclass

POINT, COMMA = ".", ","
SPACE = " "  # as a separator: any run of spaces and tabs
ONE_COLUMN = "\x1f"  # the separator of a file that needs none


@dataclass(frozen=True)
class Dialect:
    """The defaults are those of a table in memory.

    Attributes
    ----------
    separator : of a text file
    quotes : whether its writer is seen to put quotes round cells that need them
    is_plain_utf8 : False for another encoding, or a byte-order mark
    is_untyped : whether the cells come from text or a sheet, where a column has no type of its own
    decimal : the decimal mark, if the user or the table's columns show it
    is_decimal_given : whether the user named it
    is_decimal_disputed : whether the table speaks for both marks
    """

    separator: str | None = None
    quotes: bool = False
    is_plain_utf8: bool = True
    is_untyped: bool = False
    decimal: str | None = None
    is_decimal_given: bool = False
    is_decimal_disputed: bool = False
