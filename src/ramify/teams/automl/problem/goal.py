"""What an English goal says of the target, the metric and the columns."""

import re
from collections.abc import Iterable

from ramify.words import split, stems

_METRICS = {
    "f1_weighted": r"weighted (average |averaged )?f ?1|f ?1 (score )?weighted",
    "f1_macro": r"macro (average |averaged )?f ?1|f ?1 (score )?macro",
    "balanced_accuracy": r"balanced accuracy",
    "accuracy": r"accuracy|micro f ?1|f ?1 micro|error rate",
    "f1": r"f ?1|f score|f measure",
    "auc": r"auc|auroc|roc|area under",
    "log_loss": r"log ?loss|cross entropy|logarithmic loss",
    "rmsle": r"rmsle|squared? log\w* error",
    "rmse": r"r?mse|squared? error",
    "mae": r"mae|absolute error",
    "r2": r"r ?2|r squared?|coefficient of determination",
}
_OTHER_METRIC = re.compile(r"\b(mape|kappa|mcc|precision|recall|gini|brier|percentage error)\b")
_VERB = r"predict\w*|classif(?:y|ies|ying)|estimat\w+|forecast\w*"
_AFTER_THE_TARGET = (
    r"from|using|given|based on|judged|scored|measured|evaluated|(?:min|max|opt)imi[sz]\w+|ignor\w+|without|"
    r"excluding|keep\w*|grouped|ordered"
)
_QUOTED = re.compile(r"""(?<!\w)[`'"‘“]([^`'"’”]+)[`'"’”](?!\w)""")
_OTHER_NAMES = (
    "churn exit attrition left leave cancel quit",
    "price cost",
    "die death dead deceased mortality",
    "default delinquent",
    "buy bought purchase convert conversion",
    "fraud fraudulent",
)
_PERIOD = re.compile(
    r"(?i)\b(?:next|this|last|coming)\s+(?:\d+\s+)?(?:day|week|month|quarter|year)s?\b(?:['’]s)?"
)
_USUAL_TARGETS = ("target", "label", "class", "outcome", "y")
_FILLER = stems("is has flag status next yn")


def _plain(text: str) -> str:
    return " ".join(split(text))


def metric_in(goal: str, columns: Iterable[str]) -> str | None:
    """A column's name, such as `accuracy`, counts only if it is said twice."""
    any_metric = "|".join(_METRICS.values())
    unwanted = rf"\b(not|rather than|instead of|ignoring|keeping|without) (by )?({any_metric})\b"
    text = re.sub(unwanted, "", _plain(goal))
    for name in map(_plain, columns):
        if re.fullmatch(any_metric, name):
            text = re.sub(rf"\b(predict (the )?){name}\b", "", text, count=1)
        elif re.search(rf"\b({any_metric})\b", name):
            text = re.sub(rf"\b{re.escape(name)}\b", "", text)
    return next((name for name, pattern in _METRICS.items() if re.search(rf"\b({pattern})\b", text)), None)


def unknown_metric_in(goal: str) -> str | None:
    return found[0] if (found := _OTHER_METRIC.search(_plain(goal))) else None


def task_in(goal: str) -> str | None:
    text = _plain(goal)
    if re.search(r"\b(classif\w+|multi ?class|binary|as (a )?(class|categor)\w*)\b", text):
        return "classes"
    return "number" if re.search(r"\b(regress\w+|as a number)\b", text) else None


def looks_ahead(goal: str) -> bool:
    return bool(
        re.search(r"\b(forecast\w*|future|tomorrow|next (day|week|month|quarter|year))\b", _plain(goal))
    )


def columns_after(words: str, goal: str, columns: Iterable[str]) -> list[str]:
    """Those listed straight after one of the words, as in "ignoring the columns age, sex and zip"."""
    names = {_plain(name): name for name in columns if _plain(name)}
    any_name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    item = rf"(?:(?:and|or|the|columns?) )*?({any_name}) "
    lists = re.finditer(rf"\b(?:{words}) ((?:{item})+)", _plain(goal) + " ") if names else ()
    return [names[name] for found in lists for name in re.findall(item, found[1])]


def targets_in(goal: str, columns: list[str]) -> tuple[list[str], str]:
    """The columns that the goal may mean, by the first rule that finds any, and that rule."""
    said = re.split(rf"(?i)\b(?:{_VERB})\b", goal, maxsplit=1)[-1]
    said = re.split(rf"(?i)\b(?:{_AFTER_THE_TARGET})\b(?!_)|[;,.](?:\s|$)", said, maxsplit=1)[0]
    declared = columns_after(r"(?:target|label)(?: column| variable)? is|target column", goal, columns)[:1]
    quoted = [name for name in _QUOTED.findall(said) if name in columns][:1]
    as_written = [
        name for name in columns if re.fullmatch(rf"\s*(the )?(column )?{re.escape(name)}\s*", said)
    ]
    if named := declared or quoted or as_written:
        return named[-1:], "the goal names it"
    if not any(_PERIOD.search(_plain(name)) for name in columns):
        said = _PERIOD.sub(" ", said)  # "next month" says when, and names no column
    # In "the price of each house" the target comes first, and in "which customers will churn" last.
    is_a_clause = re.search(r"(?i)\b(which|whether|if|who|will|how likely)\b", said)
    head = re.split(r"(?i)\b(?:will|would|likely to)\b", said)[-1] if is_a_clause else said
    head = re.split(r"(?i)\s(?:of|for|in|by|at|with|within|per)\s", head)[0]
    own = {name: stems(name) - _FILLER or stems(name) for name in columns}
    usual = [name for name in columns if _plain(name) in _USUAL_TARGETS]
    for text in (head, said):
        words = stems(text)
        whole = [name for name in columns if own[name] and own[name] <= words]
        if whole := [name for name in whole if not any(own[name] < own[other] for other in whole)]:
            return [name for name in whole if _plain(name) in _plain(text)] or whole, "the goal names it"
        alike = {word for names in _OTHER_NAMES if words & stems(names) for word in stems(names)}
        if found := [name for name in columns if own[name] and own[name] <= alike]:
            return found, "its name means much the same as the goal's words"
        if text is head and (found := [name for name in columns if words and words <= own[name]]):
            return [*dict.fromkeys(found + usual)], "its name holds the goal's words"
    if usual:
        return usual, "the goal names no column, and that is a usual name for a target"
    return [], ""
