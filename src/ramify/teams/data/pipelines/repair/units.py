"""A measure in another unit. Only the sizes show it, so it is always a guess."""

import math

from ramify.files.engine import identifier
from ramify.recipes.pipelines.drift.departures import size_of
from ramify.recipes.pipelines.drift.probe import Drift
from ramify.teams.data.pipelines.operators.subject import written
from ramify.teams.data.pipelines.repair.changes import Mend, replacing
from ramify.teams.data.pipelines.repair.patient import Patient

_FACTORS = (100, 1000, 1_000_000)
"""A tenfold change may well be real."""
_LEEWAY = 2.5


def unit_mends(patient: Patient, drift: Drift) -> list[Mend]:
    source, column, own = drift.table, drift.column, written(drift.column)
    contract, probe = patient.pipeline.sources[source], patient.probe(source)
    usual, limits = contract.usual.sizes.get(column), contract.ranges.get(column)
    if drift.kind == "range":
        if not (limits and isinstance(limits[0], int | float)):
            return []
        outside, values = probe.counts([f"{own} NOT BETWEEN {limits[0]} AND {limits[1]}", f"{own} <> 0"])
        if outside <= values / 2:  # a few odd values are no change of unit
            return []
    if (now := size_of(probe, column)) is None:
        return []
    ways: dict[float, tuple[str, str]] = {-1: (f"-{own}", "has changed its sign")}
    for factor in _FACTORS:
        ways[factor] = (f"{own} / {factor}", f"is now {factor:,} times as large, as in a smaller unit")
        product = f"round({own} * {factor}, 6)"
        was_whole = usual is not None and all(isinstance(bound, int) for bound in usual)
        exact = f"round(CAST({identifier(column)} AS DOUBLE) * {factor}, 6)"
        if was_whole and probe.counts([f"{exact} <> round({exact})"]) == [0]:
            product = f"CAST({product} AS BIGINT)"
        ways[1 / factor] = (product, f"is now {factor:,} times as small, as in a larger unit")
    if usual:
        ways = {factor: way for factor, way in ways.items() if _explains(factor, now, usual)}
    mends = [
        Mend(source, "rescaled", replacing(source, column, value), f"{source}.{column} {how}.", True)
        for value, how in ways.values()
    ]
    return patient.curing(drift, mends)[:1]


def _explains(factor: float, now: tuple[float, float], usual: tuple[float, float]) -> bool:
    """Both ends of the usual sizes must have moved by about that much."""
    ratios = [
        ours / theirs if theirs else -1
        for ours, theirs in zip(sorted(one / factor for one in now), usual, strict=True)
    ]
    return all(ratio > 0 and abs(math.log(ratio)) <= math.log(_LEEWAY) for ratio in ratios)
