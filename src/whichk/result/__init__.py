"""The object that users hold, what it says of each cluster, and the saved model."""
