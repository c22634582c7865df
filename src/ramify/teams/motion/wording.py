"""Figures and lengths of time, as the team writes them."""

from typing import SupportsFloat


def rounded(value: SupportsFloat) -> float:
    """To three significant digits, and no finer than any sensor can measure."""
    return round(float(f"{float(value):.3g}"), 6) + 0.0


def figure(value: float, unit: str = "") -> str:
    digits = f"{value:.6f}".rstrip("0").rstrip(".")
    return f"{digits}{unit}" if unit in ("", "°") else f"{digits} {unit}"


def duration(seconds: float) -> str:
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"
