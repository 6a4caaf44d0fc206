"""The criteria for choosing k."""
