"""What a chart shows, worked out in the database."""

import math
import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from ramify.files import Database, Table
from ramify.files.engine import identifier
from ramify.kernel.errors import Rejected
from ramify.recipes.pipelines.pipeline import Chart
from ramify.recipes.query import kind_of

_SERIES = 8
_CATEGORIES = 30
_BARS = 90
_BARS_ON_AN_AXIS = 400
_SLICES = 8
_LINE_POINTS = 1000
_STRETCHES = 400
_DOTS = 20_000
_BINS = 50
_OUTLIERS = 100
_LARGEST = 1e150
_SECONDS = 600
_A_LEVEL = re.compile(
    (
        r"(?<![a-z])(avg|average|mean|median|rate|ratio|"
        r"price|age|score|temp\w*)(?![a-z])"
    ),
    re.I,
)
"""The name of a figure whose sum would mean nothing."""


@dataclass
class Points:
    series: dict[str, list[tuple[Any, Any]]] = field(default_factory=dict)
    """For each line, colour or box: its places along x, each with what is there."""
    categories: list[str] | None = None
    """If there are any, a place is an index into them."""
    x_label: str = ""
    y_label: str = ""
    legend_title: str = ""
    notes: list[str] = field(default_factory=list)
    """What had to be left out."""


def points_of(database: Database, table: Table, chart: Chart) -> Points:
    """Raises `Rejected` if the chart does not fit the table."""
    reader = _Reader(database, table, chart)
    getattr(reader, chart.kind)()
    return reader.points


class _Reader:
    """`drawn__` has a row for each value to draw: its `place` in the table, `x`, `series` and `y`."""

    def __init__(self, database: Database, table: Table, chart: Chart) -> None:
        self._database, self._chart = database, chart
        self._has_repeats = False
        kinds = {one.name.lower(): kind_of(one.type) for one in table.columns}
        if unknown := [one for one in (chart.x, *chart.y, chart.by) if one and one.lower() not in kinds]:
            raise Rejected(f"there is no column {unknown[0]}. Use one of {', '.join(list(kinds)[:20])}")
        x, ys, by = chart.x, chart.y, chart.by
        if chart.kind == "box" and not ys:
            x, ys, by = by or "", [x], None
        self._x_kind = kinds.get(x.lower(), "text")
        if wrong := [one for one in ys if kinds[one.lower()] not in ("number", "boolean")]:
            raise Rejected(f"{wrong[0]} holds no numbers. Chart a column that does, or cast it")
        if chart.kind in ("scatter", "histogram") and not self._is_ordered:
            raise Rejected(
                f"a {chart.kind} needs numbers or dates for x, and {x} holds none. Use a bar chart"
            )
        places = {"number": "CAST({} AS DOUBLE)", "date": "CAST({} AS TIMESTAMP)"}
        along = places.get(self._x_kind, "coalesce(CAST({} AS VARCHAR), '(empty)')")
        along = along.format(identifier(x) if x else "''")
        group = f"coalesce(CAST({identifier(by)} AS VARCHAR), '(empty)')" if by else None
        self._rows = " UNION ALL ".join(
            f"SELECT row_number() OVER () AS place, {along} AS x, {group or at} AS series, "
            f"CAST({identifier(y) if y else 1} AS DOUBLE) AS y FROM {identifier(table.name)}"
            for at, y in enumerate(ys or [""])
        )
        self.points = Points(x_label=x, y_label=ys[0] if len(ys) == 1 else "" if ys else "rows")
        usable = "isfinite(y)" + " AND isfinite(x)" * self._is_ordered
        size = "greatest(abs(x), abs(y))" if self._x_kind == "number" else "abs(y)"
        facts = f"count(*), count_if({usable}), max({size}) FILTER ({usable})"
        [(total, kept, largest)] = self._ask(f"SELECT {facts} FROM drawn__")
        if (largest or 0) > _LARGEST:
            raise Rejected(f"{largest:.3g} is too large to draw. Leave out such rows, or chart a logarithm")
        if left_out := total - (kept or 0):
            self.points.notes.append(f"{left_out:,} empty or infinite values are left out.")
        self._rows = f"SELECT * FROM ({self._rows}) WHERE {usable}"
        self._names: dict[Any, str] = dict(enumerate(ys or ["rows"]))
        if by:
            self._keep_the_largest_groups(by)

    def bar(self) -> None:
        self._sum_repeats()
        [(count,)] = self._ask("SELECT count(DISTINCT x) FROM drawn__")
        room = 2 * _CATEGORIES if count <= 2 * _CATEGORIES and not self._is_ordered else _CATEGORIES
        most = min(room, _BARS // max(len(self._names), 1))
        if self._is_ordered and most < count <= _BARS_ON_AN_AXIS and len(self._names) == 1:
            self._fill(self._ask("SELECT series, x, y FROM drawn__ ORDER BY x"))
        else:
            self._keep_categories(most, "sum(abs(y))", "largest")
            self._fill(self._ask("SELECT series, x, y FROM drawn__"))

    def pie(self) -> None:
        self._sum_repeats()
        [(count, total, least)] = self._ask("SELECT count(*), sum(y), min(y) FROM drawn__")
        if count and (least < 0 or not total):
            raise Rejected("a pie cannot show values below zero, or only zeros. Use a bar chart")
        shown = _SLICES - (count > _SLICES)
        slices = [
            (self._label(x), y)
            for x, y in self._ask(f"SELECT x, y FROM drawn__ ORDER BY y DESC, x LIMIT {shown}")
        ]
        if count > shown:
            slices.append((f"{count - shown:,} others", max(total - sum(y for _, y in slices), 0)))
        self.points.categories = [label for label, _ in slices]
        self.points.series = {"": [(at, y) for at, (_, y) in enumerate(slices)]} if slices else {}

    def line(self) -> None:
        """At each place are a value, and the least and the most that it stands for."""
        self._sum_repeats()
        if not self._is_ordered:
            self._keep_categories(_LINE_POINTS, "-min(place)", "first", by_size=False)
        [(most,)] = self._ask("SELECT max(n) FROM (SELECT count(*) AS n FROM drawn__ GROUP BY series)")
        if (most or 0) <= _LINE_POINTS:
            return self._fill(self._ask("SELECT series, x, [y, y, y] FROM drawn__"))
        self.points.notes.append("The line is the mean of each short stretch, and the band is its range.")
        stretches = (
            f"SELECT *, ntile({_STRETCHES}) OVER (PARTITION BY series ORDER BY x) AS stretch FROM drawn__"
        )
        self._fill(
            self._ask(
                f"SELECT series, min(x), [avg(y), min(y), max(y)] FROM ({stretches}) GROUP BY series, stretch"
            )
        )

    def scatter(self) -> None:
        [(count,)] = self._ask("SELECT count(*) FROM drawn__")
        if count > _DOTS:
            self.points.notes.append(f"A sample of {_DOTS:,} of the {count:,} points.")
        self._fill(self._ask(f"SELECT series, x, y FROM drawn__ ORDER BY hash(place) LIMIT {_DOTS}"))

    def histogram(self) -> None:
        """Each series has a point at the start of each bin, and one at the end of the last."""
        is_date = self._x_kind == "date"
        x = "epoch(x)" if is_date else "x"
        facts = f"count(*), min({x}), max({x}), bool_and({x} = round({x}))"
        [(count, low, high, is_whole)] = self._ask(f"SELECT {facts} FROM drawn__")
        if not count:
            return
        bins = min(_BINS, max(5, math.isqrt(count)))
        width = (high / bins - low / bins) or max(1, abs(low) / 1000)
        if is_whole:  # or else some bins would hold more whole numbers than others
            low, width = low - 0.5, 1 if high - low < _BINS else math.ceil(width)
        bins = int((high - low) // width) + 1 if is_whole or high == low else bins
        place = f"least(greatest(floor(({x} - {low:.17e}) / {width:.17e}), 0), {bins - 1})"
        found = {
            (one, at): n
            for one, at, n in self._ask(f"SELECT series, {place}, count(*) FROM drawn__ GROUP BY ALL")
        }
        edges = [low + width * at for at in range(bins + 1)]
        places = [datetime(1970, 1, 1) + timedelta(seconds=one) for one in edges] if is_date else edges
        for series, name in self._names.items():
            self.points.series[name] = [(edge, found.get((series, at), 0)) for at, edge in enumerate(places)]

    def box(self) -> None:
        """What is at each place is as `Axes.bxp` takes it."""
        self._keep_categories(
            min(_CATEGORIES, _BARS // 2 // max(len(self._names), 1)), "count(*)", "most common"
        )
        quartiles = "SELECT series, x, quantile_cont(y, [0.25, 0.5, 0.75]) AS q FROM drawn__ GROUP BY ALL"
        is_near = "y BETWEEN q[1] - 1.5 * (q[3] - q[1]) AND q[3] + 1.5 * (q[3] - q[1])"
        whiskers = f"min(y) FILTER ({is_near}), max(y) FILTER ({is_near})"
        spread = [at / (_OUTLIERS - 1) for at in range(_OUTLIERS)]
        outliers = f"quantile_disc(y, {spread}::DOUBLE[]) FILTER (NOT {is_near}), count_if(NOT {is_near})"
        boxes = self._ask(
            f"SELECT series, x, q, {whiskers}, {outliers} FROM drawn__ JOIN ({quartiles}) USING (series, x) "
            "GROUP BY series, x, q"
        )
        if any(box[-1] > _OUTLIERS for box in boxes):
            self.points.notes.append(
                f"Each box shows at most {_OUTLIERS} outliers, from all over their range."
            )
        names = ("q1", "med", "q3", "whislo", "whishi", "fliers")
        self._fill(
            [
                [series, x, dict(zip(names, [*q, low, high, sorted(set(far or ()))], strict=True))]
                for series, x, q, low, high, far, _ in boxes
            ]
        )

    @property
    def _is_ordered(self) -> bool:
        return self._x_kind in ("number", "date")

    def _keep_the_largest_groups(self, by: str) -> None:
        ranked = (
            "SELECT series, count(*) OVER (), min(place) FROM drawn__ GROUP BY series "
            f"ORDER BY sum(abs(y)) DESC, series LIMIT {_SERIES}"
        )
        groups, self.points.legend_title = self._ask(ranked), by
        self._names = {name: name for name, _, _ in sorted(groups, key=lambda group: group[2])}
        if groups and groups[0][1] > _SERIES:
            self.points.notes.append(f"The {_SERIES} largest of the {groups[0][1]:,} values of {by}.")
            self._rows = self._with_rows(f"FROM drawn__ WHERE series IN (SELECT series FROM ({ranked}))")

    def _sum_repeats(self) -> None:
        [(most,)] = self._ask("SELECT max(n) FROM (SELECT count(*) AS n FROM drawn__ GROUP BY series, x)")
        self._has_repeats = (most or 0) > 1
        is_a_level = self._chart.kind != "pie" and any(map(_A_LEVEL.search, self._chart.y))
        total = "mean" if is_a_level else "sum"
        if self._has_repeats and self._chart.y:
            self.points.y_label = f"{total} of {self.points.y_label}".removesuffix(" of ")
        self._rows = (
            f"SELECT min(place) AS place, x, series, {total}(y) AS y FROM ({self._rows}) GROUP BY x, series"
        )

    def _keep_categories(self, most: int, size: str, which: str, *, by_size: bool = True) -> None:
        """They stay in the table's order, unless it has none to speak of. From here on, x is an index."""
        [(count,)] = self._ask("SELECT count(DISTINCT x) FROM drawn__")
        if count > most:
            self.points.notes.append(
                f"The {most:,} {which} of the {count:,} values of {self.points.x_label}."
            )
        is_unordered = by_size and (self._has_repeats or count > most)
        order = "x" if self._is_ordered else "size DESC, x" if is_unordered else "place"
        sized = f"SELECT x, min(place) AS place, {size} AS size FROM drawn__ GROUP BY x"
        chosen = f"{sized} ORDER BY size DESC, x LIMIT {most}"
        numbered = f"SELECT x, row_number() OVER (ORDER BY {order}) - 1 AS position FROM ({chosen})"
        self.points.categories = [self._label(x) for x, _ in self._ask(f"{numbered} ORDER BY position")]
        self._rows = self._with_rows(
            f"SELECT place, position AS x, series, y FROM drawn__ JOIN ({numbered}) USING (x)"
        )

    def _fill(self, rows: list[list[Any]]) -> None:
        is_date = self._x_kind == "date" and self.points.categories is None
        for series, name in self._names.items():
            own = [(datetime.fromisoformat(x) if is_date else x, y) for one, x, y in rows if one == series]
            if own:
                self.points.series[name] = sorted(own, key=lambda point: point[0])

    def _label(self, x: Any) -> str:
        return str(x).removesuffix({"number": ".0", "date": " 00:00:00"}.get(self._x_kind, ""))

    def _ask(self, sql: str) -> list[list[Any]]:
        return self._database.query(self._with_rows(sql), max_rows=_DOTS, seconds=_SECONDS).rows

    def _with_rows(self, sql: str) -> str:
        return f"WITH drawn__ AS ({self._rows}) {sql}"
