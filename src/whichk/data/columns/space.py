"""The space in which rows are clustered: logs, then column factors, then unit length."""

from dataclasses import dataclass
from typing import Any

import numpy as np


def squared_norms(values: Any) -> np.ndarray:
    """Of each row of a dense or sparse matrix. Missing cells count as 0."""
    if isinstance(values, np.ndarray):
        squares = np.einsum("ij,ij->i", values, values, dtype=np.float64)
        holes = np.isnan(squares)
        squares[holes] = np.nansum(np.square(values[holes], dtype=np.float64), axis=1)
        return squares
    return np.asarray(values.astype(np.float64).power(2).sum(axis=1)).ravel()


def unit_rows(values: Any) -> Any:
    """Each dense or sparse row divided by its length. A row of zeros stays as it is."""
    return _divided(values, np.sqrt(squared_norms(values)))


def unit_length(values: Any) -> Any:
    """`unit_rows` to be labelled. A row of zeros is as near to every centre, so rounding would pick one."""
    values = _divided(values, lengths := np.sqrt(squared_norms(values)))
    if isinstance(values, np.ndarray):
        values[lengths == 0, 0] += 1e-9
    return values


def _divided(values: Any, lengths: np.ndarray) -> Any:
    inverse = 1 / np.where(lengths > 0, lengths, 1)[:, None]
    return values * inverse if isinstance(values, np.ndarray) else values.multiply(inverse).tocsr()


def moments(values: Any, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's weighted mean and standard deviation, which is 0 where it only reflects rounding."""
    weights = weights / weights.sum()
    mean = weights @ values
    is_dense = isinstance(values, np.ndarray)
    variance = weights @ np.square(values - mean) if is_dense else weights @ values.power(2) - mean**2
    spread = np.sqrt(np.abs(variance))
    return mean, spread * (spread > 1e-12 * np.abs(mean))


@dataclass(frozen=True, eq=False)
class Space:
    """A transform of rows. Nothing is subtracted: k-means ignores a shift, and sparse rows stay sparse.

    A column with a positive `knee` becomes sign(x) log(1 + |x| / knee): a logarithm well above the knee,
    which also takes zeros and refunds.
    """

    name: str = "none"
    factors: np.ndarray | None = None
    knees: np.ndarray | None = None
    cosine: bool = False

    def apply(self, values: Any) -> Any:
        if self.factors is not None and isinstance(values, np.ndarray):
            values = self._scaled(values, slice(None))
        elif self.factors is not None:
            values = values.astype(np.float64)
            values.data = self._scaled(values.data, values.indices)
        return unit_length(values) if self.cosine else values

    def restore(self, points: np.ndarray) -> np.ndarray:
        """Back to the input's units. A mean of logs comes back as a geometric mean."""
        values = points if self.factors is None else points / self.factors
        if self.knees is not None:
            logged = self.knees > 0
            logs = values[:, logged]
            values[:, logged] = np.sign(logs) * np.expm1(np.abs(logs)) * self.knees[logged]
        return values

    def _scaled(self, cells: np.ndarray, columns: Any) -> np.ndarray:
        assert self.factors is not None
        if self.knees is not None:
            knees = self.knees[columns]
            logs = np.sign(cells) * np.log1p(np.abs(cells) / np.where(knees > 0, knees, 1))
            cells = np.where(knees > 0, logs, cells)
        return cells * self.factors[columns]
