"""Compiled inner loops. They trust their input: callers validate it."""
