"""The query that labels a table's rows, in steps: cells, features, distances, and the nearest centre."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import Any

import numpy as np
from sqlglot import exp

from whichk.data.columns.schema import Schema
from whichk.data.columns.space import Space
from whichk.data.columns.sphere import EARTH_RADIUS
from whichk.data.source import unique_names
from whichk.fitting.passes import tie_order
from whichk.result.sql import DIALECTS, cells
from whichk.result.sql.cells import ROWS, formula, number

Step = dict[str, Any]  # the columns that one SELECT adds, by name

MAX_TERMS = 50_000
MAX_ARGUMENTS = 50  # of a function: SQLite takes 100
LINE_WIDTH = 1000  # a longer list would get a line for each word
CAN_EXCLUDE = ("duckdb", "bigquery", "snowflake")
ON_THE_GLOBE = "ABS(:lat) <= 90 AND :lon BETWEEN -180 AND 360"
ON_AXIS = (
    "COS(:lat * :radian) * (:x * COS(:lon * :radian) + :y * SIN(:lon * :radian)) "
    "+ :z * SIN(:lat * :radian) - :origin"
)


def query(
    table: str | Sequence[str],
    dialect: str,
    schema: Schema,
    space: Space,
    centers: np.ndarray,
    names: Sequence[str] | None,
) -> str:
    dialect = "postgres" if str(dialect).lower() == "postgresql" else str(dialect).lower()
    if dialect not in DIALECTS:
        raise ValueError(f"The dialect must be one of {', '.join(DIALECTS)}, not {dialect!r}.")
    if centers.size > MAX_TERMS:
        raise ValueError(
            f"The model's centres hold {centers.size:,} numbers, and the limit for a query is {MAX_TERMS:,}. "
            "Label the rows with predict instead."
        )
    steps = list(_steps(schema, space, centers, dialect))
    taken = [name.lower() for name in schema.inputs]  # most databases ignore case, even inside quotes
    helpers = [name for step in steps for name in step]
    if clashes := sorted(set(taken).intersection(helpers)):
        raise ValueError(f"The query needs the name {clashes[0]} for a step of its own. Rename that column.")
    headers = unique_names([*taken, "cluster", "cluster_name"])[-2:]
    [cluster, cluster_name] = [cells.name(header, dialect) for header in headers]
    source = _table(table, dialect)
    if dialect in CAN_EXCLUDE:
        select = formula(f"SELECT * EXCLUDE ({', '.join(helpers)})", "duckdb")
        select = select.from_(_nested(steps, source), copy=False)
        label = _nearest(centers)
    else:  # the steps go in a subquery of their own, so that their columns stay there
        select = exp.select(exp.Column(this=exp.Star(), table=exp.to_identifier(ROWS))).from_(source)
        label = (
            exp.select(_nearest(centers), copy=False)
            .from_(_nested(steps, None), copy=False)
            .subquery(copy=False)
        )
    select = select.select(exp.Alias(this=label, alias=cluster), copy=False)
    if names is not None:
        cases = [exp.If(this=exp.convert(i), true=cells.text(name)) for i, name in enumerate(names)]
        # Not from the column `cluster`: a table that was labelled before has one of its own.
        named = exp.Case(this=label.copy(), ifs=cases)
        select = select.select(exp.Alias(this=named, alias=cluster_name), copy=False)
    return str(select.sql(dialect, copy=False, pretty=True, max_text_width=LINE_WIDTH))


def _table(table: str | Sequence[str], dialect: str) -> Any:
    parts = table.split(".") if isinstance(table, str) else list(table)
    if not 1 <= len(parts) <= 3:
        raise ValueError(f"{table!r} is not a table's name, such as customers or sales.customers.")
    names = dict(
        zip(("this", "db", "catalog"), (cells.name(part, dialect) for part in parts[::-1]), strict=False)
    )
    return exp.Table(**names, alias=exp.TableAlias(this=exp.to_identifier(ROWS)))


def _nested(steps: list[Step], source: Any) -> Any:
    """Each step selects from the one before. Without a `source`, the first reads the outer query's row."""
    inner = source
    for i, step in enumerate(steps):
        added = [exp.Alias(this=value, alias=exp.to_identifier(name)) for name, value in step.items()]
        select = exp.Select(expressions=added if inner is None else [exp.Star(), *added])
        select = select if inner is None else select.from_(inner, copy=False)
        if source is None:  # or the database would work out each column again wherever it is used
            select = select.limit(1, copy=False).offset(0, copy=False)
        inner = select.subquery(f"whichk_step{i}", copy=False)
    return inner


def _steps(schema: Schema, space: Space, centers: np.ndarray, dialect: str) -> Iterator[Step]:
    yield _numbered("cell", [cells.read(column, schema, dialect) for column in schema.columns])
    yield _numbered("x", _features(schema, space))
    features = _columns("x", centers.shape[1])
    if space.cosine:
        yield {"whichk_length": exp.Sqrt(this=_sum([_square(x.copy()) for x in features]))}
        unit = "CASE WHEN whichk_length > 0 THEN :x / whichk_length ELSE :x + :nudge END"
        yield _numbered("unit", [formula(unit, x=x, nudge=1e-9 * (j == 0)) for j, x in enumerate(features)])
        features = _columns("unit", len(features))
    distances = [
        _sum(
            [
                _square(exp.Sub(this=x.copy(), expression=number(c)))
                for x, c in zip(features, center, strict=True)
            ]
        )
        for center in centers.tolist()
    ]
    present = _sum([formula("CASE WHEN :x IS NULL THEN 0 ELSE 1 END", x=x) for x in features])
    yield _numbered("distance", distances) | {"whichk_present": present}
    yield {"whichk_least": _least(_columns("distance", len(centers)), dialect)}
    rounding = 1e-28 * float(np.square(centers).max())
    yield {"whichk_near": formula("whichk_least * 1.0000000000001e0 + :rounding", rounding=rounding)}


def _features(schema: Schema, space: Space) -> list[Any]:
    """As `Space.apply` makes them, but for the unit length."""
    width, read = (
        len(schema.features),
        dict(zip(schema.columns, _columns("cell", len(schema.columns)), strict=True)),
    )
    factors = np.ones(width) if space.factors is None else space.factors
    knees = np.zeros(width) if space.knees is None else space.knees

    def where_known(value: Any, *columns: str) -> Any:
        """NaN fails the first test too: databases rank it above every number, or compare it to none."""
        tests = [formula("ABS(:cell) < 1e308", cell=read[column]) for column in columns]
        tests += [
            read[column].neq(number(code)) for column in columns for code in schema.codes.get(column, ())
        ]
        if len(columns) == 2:
            tests.append(formula(ON_THE_GLOBE, lat=read[columns[0]], lon=read[columns[1]]))
        return exp.case().when(exp.and_(*tests), value)

    features: list[Any] = []
    for column, cell in read.items():
        for level in schema.levels.get(column, ()):
            is_it = cells.one_of(cell, cells.spellings_of(level, schema.levels[column]))
            one_hot = "CASE WHEN :is_it THEN :factor WHEN :cell IS NOT NULL THEN 0e0 END"
            features.append(formula(one_hot, is_it=is_it, cell=cell, factor=factors[len(features)]))
        if column not in schema.levels:
            knee, factor = knees[len(features)], factors[len(features)]
            scaled = "SIGN(:cell) * LN(1 + ABS(:cell) / :knee) * :factor" if knee > 0 else ":cell * :factor"
            features.append(where_known(formula(scaled, cell=cell, knee=knee, factor=factor), column))
    for place in space.places:
        pair = [schema.columns[schema.sources[j]] for j in (place.latitude, place.longitude)]
        radius = EARTH_RADIUS * factors[place.latitude]
        given = {"lat": read[pair[0]], "lon": read[pair[1]], "radian": math.pi / 180}
        features[place.latitude], features[place.longitude], up = (
            where_known(formula(ON_AXIS, x=x, y=y, z=z, origin=origin, **given), *pair)
            for (x, y, z), origin in zip(radius * place.axes, (0.0, 0.0, radius), strict=True)
        )
        features.append(up)
    return features


def _nearest(centers: np.ndarray) -> Any:
    """A row with missing cells is often equally near two centres, and `predict` has an order for those."""
    distances = _columns("distance", len(centers))

    def first_within(limit: Any, order: Sequence[int]) -> Any:
        return exp.Case(ifs=[exp.If(this=distances[i] <= limit, true=exp.convert(i)) for i in order])

    return formula(
        f"CASE whichk_present WHEN 0 THEN -1 WHEN {centers.shape[1]} THEN :complete ELSE :partial END",
        complete=first_within(exp.column("whichk_least"), range(len(centers))),
        partial=first_within(exp.column("whichk_near"), tie_order(centers).tolist()),
    )


def _numbered(stem: str, values: list[Any]) -> Step:
    return {f"whichk_{stem}{i}": value for i, value in enumerate(values)}


def _columns(stem: str, count: int) -> list[Any]:
    return [exp.column(name) for name in _numbered(stem, [None] * count)]


def _square(value: Any) -> Any:
    """0 for NULL."""
    return exp.Coalesce(this=exp.Pow(this=value, expression=exp.convert(2)), expressions=[exp.convert(0)])


def _sum(terms: list[Any]) -> Any:
    def add(some: list[Any]) -> Any:
        return exp.Paren(this=reduce(lambda total, term: exp.Add(this=total, expression=term), some))

    return _grouped(terms, add)


def _least(values: list[Any], dialect: str) -> Any:
    """No distance is NULL, so the plain function will do, where SQLGlot would guard against that."""
    function = "MIN" if dialect == "sqlite" else "LEAST"
    return _grouped(values, lambda some: exp.Anonymous(this=function, expressions=some))


def _grouped(terms: list[Any], combine: Callable[[list[Any]], Any]) -> Any:
    """`combine` of a few terms at a time, as databases limit the length and depth of an expression."""
    while len(terms) > 1:
        groups = [terms[start : start + MAX_ARGUMENTS] for start in range(0, len(terms), MAX_ARGUMENTS)]
        terms = [combine(group) if len(group) > 1 else group[0] for group in groups]
    return terms[0]
