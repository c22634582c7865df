"""A chart's points as a PNG file."""

import textwrap
import threading
import warnings
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

from matplotlib import dates, font_manager, rc_context, style, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ramify.harmless import harmless
from ramify.recipes.pipelines.charts.points import Points
from ramify.recipes.pipelines.pipeline import Chart

_COLOURS = ["#4477aa", "#ee6677", "#228833", "#ccbb44", "#66ccee", "#aa3377", "#ee7733", "#999999"]
_WIDER_FONTS = (
    "Noto Sans CJK JP",
    "Noto Sans CJK SC",
    "Arial Unicode MS",
    "WenQuanYi Zen Hei",
    "Droid Sans Fallback",
)
_SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e5e5e5",
    "agg.path.chunksize": 10_000,
}
_LABEL_CHARACTERS = 40
_ACROSS_CHARACTERS = 80
_settings_are_global = threading.Lock()


def draw(chart: Chart, points: Points, file: Path) -> bool:
    """Whether the fonts had every letter."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    fonts: dict[Any, Any] = {
        "font.family": ["DejaVu Sans", *(name for name in _WIDER_FONTS if name in installed)]
    }
    with (
        _settings_are_global,
        style.context("default"),
        rc_context(_SETTINGS | fonts),
        warnings.catch_warnings(record=True, action="always") as caught,
    ):
        figure = Figure(figsize=(9, 5), layout="constrained")
        axes = figure.subplots()
        if points.series:
            _KINDS[chart.kind](axes, points)
        else:
            axes.set_axis_off()
            axes.text(0.5, 0.5, "No rows to show", ha="center")
        if points.series and (points.legend_title or len(points.series) > 1):
            _legend(figure, list(points.series), points.legend_title)
        figure.suptitle(textwrap.fill(_shown(chart.title or _title(chart, points), 200), 80), weight="bold")
        if points.notes:
            figure.supxlabel(textwrap.fill(_shown(" ".join(points.notes), 400), 130), size=8, color="#666666")
        figure.savefig(file, format="png", dpi=120)
    return not any("missing from" in str(one.message) for one in caught)


def _bar(axes: Axes, points: Points) -> None:
    if points.categories is None:
        [(xs, ys)] = (zip(*own, strict=True) for own in points.series.values())
        width = 0.85 * min(after - before for before, after in pairwise(xs))
        axes.bar(xs, ys, width=width, color=_COLOURS[0])
        return _label_axes(axes, points)
    is_across, width = _place_categories(axes, points), 0.8 / len(points.series)
    for at, own in enumerate(points.series.values()):
        places, values = [x - 0.4 + width * (at + 0.5) for x, _ in own], [y for _, y in own]
        bars = (axes.bar if is_across else axes.barh)(places, values, width, color=_colour(at))
        if len(points.categories) * len(points.series) <= (12 if is_across else 40):
            axes.bar_label(bars, [_number(value, 4) for value in values], padding=3, size=8)
    (axes.set_ymargin if is_across else axes.set_xmargin)(0.1)


def _box(axes: Axes, points: Points) -> None:
    is_across, width = _place_categories(axes, points), 0.8 / len(points.series)
    for at, own in enumerate(points.series.values()):
        axes.bxp(
            [box for _, box in own],
            [x - 0.4 + width * (at + 0.5) for x, _ in own],
            widths=0.7 * width,
            orientation="vertical" if is_across else "horizontal",
            patch_artist=True,
            manage_ticks=False,
            boxprops={"facecolor": _colour(at)},
            medianprops={"color": "black"},
            flierprops={"markersize": 3},
        )


def _line(axes: Axes, points: Points) -> None:
    for at, own in enumerate(points.series.values()):
        is_sparse = len(own) <= 40
        xs, (ys, lows, highs) = [x for x, _ in own], zip(*(y for _, y in own), strict=True)
        axes.fill_between(xs, lows, highs, color=_colour(at), alpha=0.25 / len(points.series), lw=0)
        axes.plot(xs, ys, color=_colour(at), marker="o" * is_sparse, ms=4, lw=1 + is_sparse)
    _label_axes(axes, points)
    if points.categories:
        places = range(0, len(points.categories), -(-len(points.categories) // 20))
        labels = [_shown(points.categories[at], 24) for at in places]
        slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(places, labels, **({} if _fit_across(labels) else slant))


def _scatter(axes: Axes, points: Points) -> None:
    is_dense = sum(map(len, points.series.values())) > 1000
    for at, own in enumerate(points.series.values()):
        xs, ys = zip(*own, strict=True)
        axes.scatter(
            xs, ys, s=5 if is_dense else 24, alpha=0.35 if is_dense else 0.8, color=_colour(at), lw=0
        )
    _label_axes(axes, points)


def _histogram(axes: Axes, points: Points) -> None:
    for at, own in enumerate(points.series.values()):
        edges, counts = zip(*own, strict=True)
        if len(points.series) == 1:
            axes.bar(
                edges[:-1], counts[:-1], edges[1] - edges[0], align="edge", color=_colour(at), ec="white"
            )
        else:
            axes.step([edges[0], *edges], [0, *counts], where="post", color=_colour(at))
    axes.set_ylim(bottom=0)
    _label_axes(axes, points)


def _pie(axes: Axes, points: Points) -> None:
    [values] = ([value for _, value in own] for own in points.series.values())
    axes.pie(
        values,
        colors=_COLOURS,
        startangle=90,
        counterclock=False,
        autopct=lambda share: f"{share:.0f}%" if share >= 3 else "",
        pctdistance=1.12,
        wedgeprops={"edgecolor": "white"},
    )
    labels = zip(points.categories or (), values, strict=True)
    names = [f"{_shown(name, _LABEL_CHARACTERS)}: {_number(value, 4)}" for name, value in labels]
    _legend(axes.figure, names, "", 2 * _LABEL_CHARACTERS)


_KINDS = {"bar": _bar, "box": _box, "line": _line, "scatter": _scatter, "histogram": _histogram, "pie": _pie}


def _place_categories(axes: Axes, points: Points) -> bool:
    """Across the page if their names fit there, and otherwise down it."""
    labels = [_shown(name, _LABEL_CHARACTERS) for name in points.categories or ()]
    is_across = _fit_across(labels)
    names, values = (axes.xaxis, axes.yaxis) if is_across else (axes.yaxis, axes.xaxis)
    names.set_ticks(range(len(labels)), labels)
    names.set_label_text(_shown(points.x_label))
    values.set_label_text(_shown(points.y_label))
    values.set_major_formatter(ticker.FuncFormatter(lambda value, _: _number(value)))
    values.grid(True)
    if is_across:
        spare = max(3 - len(labels), 0) / 2
        axes.set_xlim(-0.6 - spare, len(labels) - 0.4 + spare)
    else:
        axes.set_ylim(len(labels) - 0.4, -0.6)
        values.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 2.5, 5, 10]))
        assert isinstance(axes.figure, Figure)
        axes.figure.set_figheight(max(4, 1.5 + len(labels) * (0.14 + 0.11 * len(points.series))))
    return is_across


def _fit_across(labels: list[str]) -> bool:
    return len(labels) * (max(map(len, labels), default=0) + 2) <= _ACROSS_CHARACTERS


def _label_axes(axes: Axes, points: Points) -> None:
    axes.set(xlabel=_shown(points.x_label), ylabel=_shown(points.y_label))
    axes.yaxis.set_major_formatter(ticker.FuncFormatter(lambda value, _: _number(value)))
    axes.yaxis.grid(True)
    xs = [x for own in points.series.values() for x, _ in own]
    if isinstance(xs[0], datetime):
        concise = dates.ConciseDateFormatter(axes.xaxis.get_major_locator())  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_formatter(concise)
    else:
        are_years = 1000 <= min(xs) <= max(xs) <= 2500
        axes.xaxis.set_major_formatter(lambda value, _: f"{value:g}" if are_years else _number(value))
        axes.xaxis.set_major_locator(
            ticker.MaxNLocator(8, integer=all(x % 1 == 0 for x in xs), steps=[1, 2, 5, 10])
        )


def _legend(figure: Any, names: list[str], title: str, most: int = 28) -> None:
    keys = [Patch(color=_colour(at)) for at in range(len(names))]
    legend = figure.legend(
        keys, ["."] * len(names), title=_shown(title, most), loc="outside right center", frameon=False
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(_shown(name, most))  # given at once, one that starts with _ could be dropped


def _title(chart: Chart, points: Points) -> str:
    if chart.kind == "histogram":
        return f"Distribution of {chart.x}"
    what = points.y_label or ", ".join(chart.y)
    return f"{what} by {points.x_label}" if points.x_label else what


def _colour(at: int) -> str:
    return _COLOURS[at % len(_COLOURS)]


def _number(value: float, digits: int = 10) -> str:
    """Whole digits are never dropped, unless there are too many to read."""
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value + 0:,.{digits}g}"


def _shown(text: str, most: int = 60) -> str:
    """The middle goes, as long names often differ only at their ends."""
    text = " ".join(harmless(text).split())
    return text if len(text) <= most else f"{text[: most - most // 3 - 1]}…{text[-(most // 3) :]}"
