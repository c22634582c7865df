"""The report's plots, as inline SVG and tables. Loading a plotting library would cost the search seconds."""

from collections.abc import Mapping, Sequence
from html import escape

import numpy as np

from ramify.recipes.prediction.inputs import Array

_LEFT, _RIGHT, _TOP, _BOTTOM = 64, 462, 10, 260


def plot(points: Array, line: Array, across: str, up: str) -> str:
    """Dots and a line, each given as rows of x and y."""
    both = np.vstack([points, line])
    low, span = both.min(axis=0), np.where(np.ptp(both, axis=0) > 0, np.ptp(both, axis=0), 1)

    def placed(values: Array) -> Array:
        shares = 0.03 + 0.94 * (values - low) / span
        return np.asarray(shares * [_RIGHT - _LEFT, _TOP - _BOTTOM] + [_LEFT, _BOTTOM]).round(1)

    marks = []
    for tick in _ticks(low[0], span[0]):
        x = placed(np.array([tick, 0]))[0]
        marks.append(
            f'<path class="grid" d="M{x} {_TOP}V{_BOTTOM}"/>{_text(x, _BOTTOM + 16, f"{tick:,.8g}")}'
        )
    for tick in _ticks(low[1], span[1]):
        y = placed(np.array([0, tick]))[1]
        marks.append(
            f'<path class="grid" d="M{_LEFT} {y}H{_RIGHT}"/>{_text(_LEFT - 4, y + 4, f"{tick:,.8g}", "end")}'
        )
    marks += [f'<circle cx="{x}" cy="{y}" r="{2 if len(points) > 200 else 4}"/>' for x, y in placed(points)]
    marks.append(f'<polyline points="{" ".join(f"{x},{y}" for x, y in placed(line))}"/>')
    marks.append(_text((_LEFT + _RIGHT) / 2, _BOTTOM + 36, across))
    marks.append(f'<g transform="rotate(-90)">{_text(-(_TOP + _BOTTOM) / 2, 11, up)}</g>')
    label = escape(f"{up} by {across}")
    return f'<svg viewBox="0 0 480 302" role="img" aria-label="{label}">{"".join(marks)}</svg>'


def bars(sizes: Mapping[str, float]) -> str:
    most = max(*sizes.values(), 1e-9)
    rows = (
        f'<tr><td>{escape(name)}<td><span class="bar" style="width:{max(size, 0) / most:.1%}"></span>'
        f"<td>{max(size, 0):.1%}"
        for name, size in sizes.items()
    )
    return f'<table class="bars">{"".join(rows)}</table>'


def shaded(counts: Array, classes: Sequence[str]) -> str:
    rows = [f"<tr><th>{''.join(f'<th>{escape(name)}' for name in classes)}"]
    for name, row in zip(classes, counts, strict=True):
        cells = (
            f'<td style="background:rgb(74 127 214/{0.6 * one / max(row.sum(), 1):.2f})">{one:,}'
            for one in row
        )
        rows.append(f"<tr><th>{escape(name)}{''.join(cells)}")
    return f'<table class="counts">{"".join(rows)}</table>'


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [
        "".join(f"<{'td' if at else 'th'}>{escape(cell)}" for cell in row)
        for at, row in enumerate([header, *rows])
    ]
    return f"<table><tr>{'<tr>'.join(lines)}</table>"


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(text)}</text>'


def _ticks(low: float, span: float) -> Array:
    unit = 10.0 ** np.floor(np.log10(span / 5))
    step = next(unit * one for one in (1, 2, 5, 10) if unit * one >= span / 6)
    return np.asarray(np.arange(np.ceil(low / step), np.floor((low + span) / step) + 1) * step + 0.0)
