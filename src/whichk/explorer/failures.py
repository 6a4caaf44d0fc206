"""An error as the page shows it."""

from typing import Any

from whichk.data import OptionError

MENDABLE = (ValueError, TypeError, ImportError, MemoryError)


def described(error: BaseException) -> dict[str, Any]:
    """A sentence, and where one of the page's controls would settle it, which one."""
    if isinstance(error, OptionError):
        remedy = {"request": error.request, "option": error.option, "choices": error.choices}
        return {"error": error.problem, **remedy}
    if isinstance(error, MemoryError):
        return {"error": "There is not enough memory for this table. Use fewer rows or columns."}
    if isinstance(error, MENDABLE):
        return {"error": str(error)}
    return {"error": "whichk hit a fault of its own. The terminal where it was started has the details."}
