"""Findings as text, as a notebook cell, as a table and as JSON."""
