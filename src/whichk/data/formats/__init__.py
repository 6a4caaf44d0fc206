"""Bytes to cells: text, JSON and workbooks."""
