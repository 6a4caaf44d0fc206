"""Redraw the pictures of the README and of docs/plots.md: python scripts/figures.py"""

from pathlib import Path

import whichk
from whichk import datasets, plots

IMAGES = Path(__file__).parent.parent / "docs" / "images"

penguins, pair = whichk.choose_k(datasets.penguins()), whichk.choose_k(datasets.close_pair().X)
(IMAGES / "overview.png").write_bytes(plots.image(plots.overview, penguins, format="png", dpi=110))
(IMAGES / "silhouettes.png").write_bytes(
    plots.image(plots.silhouette_panels, pair, range(3, 7), format="png", dpi=90)
)
