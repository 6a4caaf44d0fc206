"""The same as formats and columns, a part at a time."""
