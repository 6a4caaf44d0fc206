"""k-means for every k, on the data, its resamples and its references."""
