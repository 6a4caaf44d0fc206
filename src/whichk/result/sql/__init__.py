"""A model as a SQL query: `cells` reads a database's columns as numbers, and `query` labels the rows."""

DIALECTS = ("duckdb", "postgres", "sqlite", "bigquery", "snowflake")
