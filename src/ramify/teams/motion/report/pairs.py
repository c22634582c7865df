"""The table that shows people what tells each two activities apart."""

from pathlib import Path

from ramify.files.export import write_result
from ramify.teams.motion.knowledge import KEY_FEATURES, Knowledge
from ramify.teams.motion.wording import rounded

_COLUMNS = ["activity", "other", "sensor", "held_out_accuracy", "feature", "unit", "importance"]
_COLUMNS += ["mean", "deviation", "other_mean", "other_deviation"]


def write_pairs(knowledge: Knowledge, folder: Path) -> Path:
    return write_result(_COLUMNS, _pair_rows(knowledge), folder, "pairs", [])[0]


def _pair_rows(knowledge: Knowledge) -> list[list[object]]:
    """For each pair of activities, its most important features on any sensor."""
    found: dict[tuple[str, str], list[tuple[float, list[object]]]] = {}
    for name, sensor in knowledge.sensors.items():
        statistics = {
            activity: (values.mean(axis=0), values.std(axis=0))
            for activity in sensor.activities
            for values in [sensor.values[sensor.rows(activity)]]
        }
        for pair, rule in sensor.derived.rules.items():
            for at, importance in zip(rule.features[:KEY_FEATURES], rule.importance, strict=False):
                feature = sensor.feature_set.features[at]
                figures = [importance, *(column[at] for activity in pair for column in statistics[activity])]
                row = [
                    *pair,
                    name,
                    rounded(rule.accuracy),
                    feature.name,
                    feature.unit,
                    *map(rounded, figures),
                ]
                found.setdefault(pair, []).append((importance / (rule.error + 0.02), row))
    return [
        row
        for pair in sorted(found)
        for _, row in sorted(found[pair], key=lambda one: -one[0])[:KEY_FEATURES]
    ]
