"""What the names of columns and files say: sensor, place, axis and unit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_WORD = re.compile(r"[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+|\d+")
_ACC = "acc|acce|accl|accel|accelerations?|accelerometer|accéléromètre|accélération|beschleunigung|gforce|gf"
_KINDS = {
    "gravity": "gravity|grav",
    "linacc": f"(?:lin|linear|user)(?:{_ACC})",
    "gyro": "gyr|gyros?|gyroscope|gyroskop|rotationrate|angularvelocity|angvel|omega",
    "acc": _ACC,
}
_SENSOR = "|".join(_KINDS.values())
_LETTERS = {"a": "acc", "g": "gyro", "w": "gyro", "ω": "gyro", "la": "linacc"}
_STEM = "|".join([_SENSOR, *_LETTERS])
_UNITS = {
    "m/s2": r"m[/_ ]?s\^?-?[2²]|m/s/s|mps2|m s-2|mss",
    "mg": "mg|milli-?g",
    "g": "g",
    "rad/s": "rad[/_ ]?s(?:ec)?|rps",
    "deg/s": "(?:deg|degrees|°|º)[/_ ]?s(?:ec)?|dps",
}
_FILLER = {"axis", "motion", "raw", "total", "sensor", "data", "value", "values", "calibrated", "rotation"}
_DERIVED = {"mean", "avg", "std", "var", "min", "max", "bias", "drift", "jerk", "angle", "uncalibrated"}
_BODY = "wrist|watch|ankle|hip|chest|waist|torso|arm|forearm|leg|thigh|shin|foot|hand|head|pocket"
_PLACE = rf"(?:(?:left|right|upper|lower) )*(?:{_BODY})"
_IN_TITLE = rf"(?:(?:total|raw|lin|linear|user) ?)?(?:{_SENSOR})|raw data|(?:wrist|watch) motion"
_TITLE = re.compile(rf"\b(?:({_PLACE}) )?({_IN_TITLE})(?: ({_PLACE}))?(?: data)?\b")


@dataclass(frozen=True)
class Sensor:
    kind: str
    """A `Kind`, or `gravity`."""
    place: str
    columns: tuple[str, ...]
    unit: str | None

    @property
    def name(self) -> str:
        return f"{self.place}_{self.kind}".lstrip("_")


@dataclass(frozen=True)
class Title:
    """What a file's name says: `walk1_wrist_acc` is the `acc` at the `wrist`, of `walk1`."""

    is_part: bool = False
    kind: str | None = None
    place: str = ""
    rest: str = ""


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def plain(name: str) -> str:
    """`Subject ID (txt)` is `subjectid`."""
    return "".join(words_of(re.sub(r"[(\[].*", "", name)))


def read_title(title: str) -> Title:
    title = re.sub(r"[\d.]+ ?Hz", "", title)
    spans = list(_WORD.finditer(title))
    spoken = " ".join(words_of(title))
    if not (match := _TITLE.search(spoken)):
        return Title(rest=title)
    first, last = spans[spoken.count(" ", 0, match.start())], spans[spoken.count(" ", 0, match.end())]
    rest = "_".join(filter(None, (title[: first.start()].strip(" _-."), title[last.end() :].strip(" _-."))))
    place = match[1] or match[3] or ("wrist" if match[2].endswith("motion") else "")
    kind = _kind_in(_joined(match[2].split()))
    return Title(True, kind, place.replace("watch", "wrist").replace(" ", "_"), rest)


def find_sensors(columns: Sequence[str], title: Title) -> list[Sensor]:
    """Those with two axes too, so that they can be reported."""
    found: dict[tuple[str, str, str | None, str], dict[str, str]] = {}
    for column in columns:
        name, unit = _without_unit(column)
        words = _joined(words_of(name))
        axes = [word for word in words if word in ("x", "y", "z")]
        words = [word for word in words if word not in axes]
        if len(axes) != 1 or _DERIVED.intersection(words):
            continue
        place = [word for word in words if word not in _FILLER and not re.fullmatch(_SENSOR, word)]
        kind = _kind_in(words)
        if not kind and place and place[-1] in _LETTERS:
            kind = _LETTERS[place.pop()]
        is_mass = unit in ("g", "mg") and not kind and place and not re.fullmatch(_PLACE, " ".join(place))
        if unit and kind in (None, "gyro") and not is_mass:
            kind = "gyro" if unit.endswith("/s") else "acc"
        if (not kind and not place) or (kind == "acc" and title.kind in ("linacc", "gravity")):
            kind = title.kind
        if kind:
            key = kind, "_".join(place) or title.place, unit, " ".join(words)
            found.setdefault(key, {}).setdefault(axes[0], column)
    return [
        Sensor(kind, place, tuple(axes[axis] for axis in sorted(axes)), unit)
        for (kind, place, unit, _), axes in found.items()
        if len(axes) > 1
    ]


def unit_in(column: str) -> str | None:
    return _without_unit(column)[1]


def _without_unit(column: str) -> tuple[str, str | None]:
    for unit, pattern in _UNITS.items():
        if match := re.search(rf"(?i)[(\[] *(?:{pattern}) *[)\]]|[_ /](?:{pattern})$", column):
            return column[: match.start()] + column[match.end() :], unit
    return re.sub(r"\[[^\]]{2,}\]|\([^)]{2,}\)", "", column), None


def _joined(words: list[str]) -> list[str]:
    """Cuts `accx` in two, and makes one word of `linear acceleration`."""
    text = re.sub(r"\bg (f[xyz]|force)\b", r"g\1", " ".join(words))
    text = re.sub(rf"\b({_STEM})([xyz])\b", r"\1 \2", text)
    text = re.sub(rf"\b([xyz])({_SENSOR}|axis)\b", r"\1 \2", text)
    text = re.sub(rf"\b(total|raw)({_ACC})\b", r"\2", text)
    text = re.sub(rf"\b(lin|linear|user) ({_ACC})\b", r"\1\2", text)
    return re.sub(r"\b(rotation(?= rate)|angular(?= velocity)|ang(?= vel\b)) ", r"\1", text).split()


def _kind_in(words: list[str]) -> str | None:
    return next((kind for kind, form in _KINDS.items() if any(re.fullmatch(form, w) for w in words)), None)
