"""The space in which rows are clustered: logs or the globe, then column factors, then unit length."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from whichk.data.columns.sphere import Place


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
    """A transform of rows. No mean is subtracted: k-means ignores a shift, and sparse rows stay sparse.

    A column with a positive `knee` becomes sign(x) log(1 + |x| / knee): a logarithm well above the knee,
    which also takes zeros and refunds.

    The latitude and longitude of each of `places` become km north and east of its origin, and km up is a
    further column, after all features. All three take the latitude's factor.

    A `muted` feature has a factor too small to move any row, but still gets its mean in each centre.
    `coded` holds the features of each discrete column that needs the support of others. It is not saved.
    """

    name: str = "none"
    factors: np.ndarray | None = None
    knees: np.ndarray | None = None
    cosine: bool = False
    places: tuple[Place, ...] = ()
    muted: tuple[int, ...] = ()
    coded: tuple[tuple[int, ...], ...] = ()

    @property
    def in_km(self) -> bool:
        """Whether one place is all that counts, so that distances are km through the globe."""
        if len(self.places) != 1 or self.factors is None:
            return False
        return len(self.factors) - len(self.muted) == 2 and self.factors[self.places[0].latitude] == 1

    def apply(self, values: Any) -> Any:
        if self.factors is not None and isinstance(values, np.ndarray):
            given, values = values, self._scaled(values, slice(None))
            if self.places:
                values = np.pad(values, ((0, 0), (0, len(self.places))))
            for place, columns, factor in self._on_globe():
                values[:, columns] = factor * place.offsets(given[:, columns[:2]])
        elif self.factors is not None:
            values = values.astype(np.float64)
            values.data = self._scaled(values.data, values.indices)
        return unit_length(values) if self.cosine else values

    def restore(self, points: np.ndarray) -> np.ndarray:
        """Back to the input's units. A mean of logs comes back as a geometric mean."""
        values = points if self.factors is None else points[:, : len(self.factors)] / self.factors
        if self.knees is not None:
            logged = self.knees > 0
            logs = values[:, logged]
            values[:, logged] = np.sign(logs) * np.expm1(np.abs(logs)) * self.knees[logged]
        for place, columns, factor in self._on_globe():
            values[:, columns[:2]] = place.degrees(points[:, columns] / factor)
        return values

    def as_centers(self, means: np.ndarray) -> np.ndarray:
        """Means moved to where rows can lie: to unit length for cosine, and a place up to the surface."""
        if self.cosine:
            return unit_length(means)
        centers = means.copy() if self.places else means
        for place, columns, factor in self._on_globe():
            centers[:, columns] = factor * place.offsets(place.degrees(means[:, columns] / factor))
        return centers

    def to_dict(self) -> dict[str, Any]:
        """Plain values that JSON can hold."""
        return {
            "scale": self.name,
            "knees": None if self.knees is None else self.knees.tolist(),
            "factors": None if self.factors is None else self.factors.tolist(),
            "cosine": self.cosine,
            "places": [place._asdict() for place in self.places],
            "muted": list(self.muted),
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any], n_features: int) -> "Space":
        """The inverse of `to_dict`, checked. A file of format version 1 has no places and nothing muted."""
        knees, factors = (
            None if saved[part] is None else finite_numbers(saved[part], (n_features,), part)
            for part in ("knees", "factors")
        )
        if factors is not None and not (factors > 0).all():
            raise ValueError("its factors are not all above 0")
        places = []
        for place in saved.get("places", ()):
            north, east = finite_numbers(place["origin"], (2,), "origins").tolist()
            places.append(Place(int(place["latitude"]), int(place["longitude"]), (north, east)))
        muted = tuple(map(int, saved.get("muted", ())))
        indices = [*muted, *(j for place in places for j in place[:2])]
        if indices and (factors is None or not set(indices) <= set(range(n_features))):
            raise ValueError("its places or muted columns are not among its columns")
        return cls(saved["scale"], factors, knees, bool(saved["cosine"]), tuple(places), muted)

    def _on_globe(self) -> Iterator[tuple[Place, list[int], float]]:
        """Each place, its three columns in this space, and their factor."""
        for i, place in enumerate(self.places):
            assert self.factors is not None
            yield (
                place,
                [place.latitude, place.longitude, len(self.factors) + i],
                self.factors[place.latitude],
            )

    def _scaled(self, cells: np.ndarray, columns: Any) -> np.ndarray:
        assert self.factors is not None
        if self.knees is not None:
            knees = self.knees[columns]
            logs = np.sign(cells) * np.log1p(np.abs(cells) / np.where(knees > 0, knees, 1))
            cells = np.where(knees > 0, logs, cells)
        return cells * self.factors[columns]


def finite_numbers(values: Any, shape: tuple[int, ...], name: str) -> np.ndarray:
    """An array from a saved model. Compiled code trusts the shapes that it is given."""
    array = np.array(values, dtype=object)
    if array.shape != shape or not np.isfinite(array := array.astype(np.float64)).all():
        raise ValueError(f"its {name} are not {' x '.join(map(str, shape))} finite numbers")
    return array
