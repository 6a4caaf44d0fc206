"""A latitude and a longitude as a point on the globe, in km, so that distance is true in every direction."""

from typing import NamedTuple

import numpy as np

EARTH_RADIUS = 6371.0088  # km, the mean


class Place(NamedTuple):
    """Two features, and the point in degrees from which they are measured: km north, east and up."""

    latitude: int
    longitude: int
    origin: tuple[float, float]

    @classmethod
    def amid(cls, latitude: int, longitude: int, values: np.ndarray, weights: np.ndarray) -> "Place":
        middle = _degrees((weights @ _directions(values[:, [latitude, longitude]]))[None])[0]
        return cls(latitude, longitude, (round(float(middle[0]), 4), round(float(middle[1]), 4)))

    @property
    def axes(self) -> np.ndarray:
        """North, east and up at the origin, as rows."""
        latitude, longitude = self.origin
        return _directions(np.array([[latitude + 90, longitude], [0, longitude + 90], [latitude, longitude]]))

    def offsets(self, degrees: np.ndarray) -> np.ndarray:
        """(rows, 3) from (rows, 2). All three are missing if either is."""
        # Not by a matrix product, whose rounding depends on a row's position.
        return EARTH_RADIUS * ((_directions(degrees)[:, None] * self.axes).sum(axis=2) - [0, 0, 1])

    def degrees(self, offsets: np.ndarray) -> np.ndarray:
        """The latitude and longitude on the surface above each point."""
        return _degrees((offsets / EARTH_RADIUS + [0, 0, 1]) @ self.axes)


def along_surface(chords: np.ndarray) -> np.ndarray:
    """The great-circle distance between two places, from that through the globe. Both in km."""
    return 2 * EARTH_RADIUS * np.arcsin(np.minimum(chords / (2 * EARTH_RADIUS), 1))


def _directions(degrees: np.ndarray) -> np.ndarray:
    latitude, longitude = np.radians(degrees, dtype=np.float64).T
    level = np.cos(latitude)
    return np.column_stack([level * np.cos(longitude), level * np.sin(longitude), np.sin(latitude)])


def _degrees(directions: np.ndarray) -> np.ndarray:
    x, y, z = directions.T
    return np.degrees(np.column_stack([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]))
