"""What stands beside a column's numbers: a unit, a currency or a per cent sign. Nothing is converted."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from whichk.data.errors import OptionError
from whichk.data.formats import numbers
from whichk.wording import column_label, joined


def in_other_units(
    cells: pl.DataFrame, owners: np.ndarray, names: Sequence[str], known: dict[str, str]
) -> np.ndarray:
    """Which `interpret`ed cells have another unit than their column, whose name is `names[owner]`.

    A column that is not in `known` is entered there with its commonest unit.
    """
    others = np.zeros(len(cells), dtype=bool)
    currencies = numbers.currencies(cells)
    units = numbers.units(cells).fill_null(currencies)
    for j in np.unique(owners[units.is_not_null().to_numpy()]):
        own, signs = units.filter(owners == j), currencies.filter(owners == j)
        unit = known.setdefault(names[j], own.drop_nulls().mode().sort()[0])
        is_money = pl.Series([unit]).str.contains(f"^(?:{numbers.CURRENCY})$").item()
        _check_one_currency(names[j], [*[unit] * is_money, *signs.drop_nulls().unique().sort()])
        is_other = (own != unit).fill_null(False)
        others[owners == j] = (is_other & signs.is_null() if is_money or not unit else is_other).to_numpy()
    return others


def _check_one_currency(name: str, signs: list[str]) -> None:
    if len(different := {numbers.SAME_CURRENCY.get(sign, sign): sign for sign in signs}) > 1:
        raise OptionError(
            f"In {column_label(name)}, amounts in {joined(list(different.values()))} cannot be compared.",
            "Convert them to one currency, or leave the column out",
            "exclude",
            [name],
        )


def holds_fractions(values: np.ndarray, percents: np.ndarray) -> bool:
    """Whether 45% is 0.45 rather than 45. The cells at `percents` had the sign, and the others decide."""
    if not len(percents) and np.fmax.reduce(values[:100], initial=0) > 1:
        return False
    plain, marked = np.abs(np.delete(values, percents)), np.abs(values[percents])
    plain, marked = plain[plain > 0], marked[marked > 0]
    if not len(plain) or plain.max() > 1 or (not len(marked) and plain.min() == 1):
        return False
    # Beside 0.4, the cell 0.5% only has the sign that the others lack. Beside 0.004, it is 0.005.
    return bool(not len(marked) or marked.max() > 1 or np.median(marked) > 10 * np.median(plain))
