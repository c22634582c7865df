"""Recipes of several steps: a folder with some SQL or Python, and a contract, for each."""

from ramify.recipes.pipelines.asking.answering import answer_rows
from ramify.recipes.pipelines.asking.answers import Unanswered
from ramify.recipes.pipelines.builder import Builder, Outcome
from ramify.recipes.pipelines.completing import completed, completed_step, tables_read
from ramify.recipes.pipelines.pipeline import Ask, Chart, Contract, Pipeline, Step
from ramify.recipes.pipelines.pipeline_file import read_pipeline, write_pipeline
from ramify.recipes.pipelines.runner import run_pipeline

__all__ = [
    "Ask",
    "Builder",
    "Chart",
    "Contract",
    "Outcome",
    "Pipeline",
    "Step",
    "Unanswered",
    "answer_rows",
    "completed",
    "completed_step",
    "read_pipeline",
    "run_pipeline",
    "tables_read",
    "write_pipeline",
]
