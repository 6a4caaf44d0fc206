"""Redraw the README's picture from the penguins example: python scripts/figures.py"""

import io
from pathlib import Path

from PIL import Image

import whichk
from whichk import datasets, plots

IMAGES = Path(__file__).parent.parent / "docs" / "images"


def save(name, plot, *args, dpi=120):
    """As a PNG of 256 colours, which is a third of the size."""
    picture = Image.open(io.BytesIO(plots.image(plot, *args, format="png", dpi=dpi))).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        IMAGES / name, optimize=True
    )


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    save("overview.png", plots.overview, whichk.choose_k(datasets.penguins()))
    save(
        "silhouettes.png",
        plots.silhouette_panels,
        whichk.choose_k(datasets.close_pair().X),
        range(3, 7),
        dpi=100,
    )
