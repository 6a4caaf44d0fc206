"""Cells to numbers: what each column is, and how it may be scaled."""
