"""The error that one of the user's options would settle."""

from collections.abc import Iterable

READING_OPTIONS = ("sheet", "separator", "decimal", "header_row", "encoding")


class OptionError(ValueError):
    """Its text names the option as the command and Python do. A page can show a control of its own instead.

    Attributes
    ----------
    problem : the cause, in whole sentences that name no option
    request : what the user is to do, such as "Choose the sheet"
    option : the argument of `read` or `choose_k` that does it
    choices : its possible values, if they can be listed
    """

    def __init__(self, problem: str, request: str, option: str, choices: Iterable[str] = ()) -> None:
        self.problem, self.request, self.option, self.choices = problem, request, option, tuple(choices)
        super().__init__(problem, request, option, self.choices)  # so that it comes back whole from a worker

    def __str__(self) -> str:
        place = "whichk.data.read" if self.option in READING_OPTIONS else "Python"
        flag = self.option.replace("_", "-")
        return f"{self.problem} {self.request} with --{flag} ({self.option}= in {place})."
