"""The team's door. Every run imports it, so it loads the rest only for a job that is the team's."""

import re
from typing import Literal

import ramify

_ORDER = re.compile(
    r"(^|[.;:!?,]\s+)\W*((please|can you|could you|help me|learn|i (want|need|would like)|i'd like|to)\s+)*"
    r"((use|using) [^.?]{1,60}? to )?"
    r"(predict\b|automl\b|(train|build|fit|make|create|learn|find)\s+(me\s+)?(an?|the)\s+([\w-]+\s+){0,3}"
    r"(classifier|regressor|predictor|(predict\w+|learning|ML|classification|churn)\s+model|"
    r"model\b.{0,40}\b(predict|classif|estimat))|train\s+an?\s+model|"
    r"(classify|estimate)\b.{0,200}\b(F1|AUC|accuracy|log.?loss|RMSE|MAE)\b)",
    re.IGNORECASE,
)
_SET_METHOD = re.compile(
    r"\b((linear|logistic|polynomial|ridge) (regression|model)|random forest|decision tree|random.state|"
    r"coefficients?|p.value|ARIMA)\b",
    re.IGNORECASE,
)
"""A goal that prescribes the method asks for an analysis, which is the data team's."""
_A_FORECAST = re.compile(
    r"\bpredict ((our|the|total) )*(\w+ (for|in|over) (the )?)?(next|coming|future)\b", re.IGNORECASE
)
"""So does one for a figure to come, as there is no row to predict it for."""


def fits(job: ramify.Job) -> Literal["only", "none"]:
    """A plain rule, so that choosing a team costs no model call."""
    if (
        not job.paths
        or not _ORDER.search(job.goal)
        or _SET_METHOD.search(job.goal)
        or _A_FORECAST.search(job.goal)
    ):
        return "none"
    from ramify.files.sorting import sort_paths

    return "only" if sort_paths(job.paths).tables else "none"


@ramify.task(name="AutoML team")
async def build_a_model(job: ramify.Job) -> ramify.Answer:
    """Trains a model that predicts one column of the person's table from the others. Name the column."""
    from ramify.teams.automl.lead import lead

    return await lead(job)
