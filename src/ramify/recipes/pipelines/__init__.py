"""Recipes of several steps: a folder with some SQL or Python, and a contract, for each."""

from ramify.recipes.pipelines.builder import Builder, Outcome
from ramify.recipes.pipelines.completing import completed, completed_step, tables_read
from ramify.recipes.pipelines.pipeline import Contract, Pipeline, Step
from ramify.recipes.pipelines.pipeline_file import read_pipeline, write_pipeline
from ramify.recipes.pipelines.runner import run_pipeline

__all__ = [
    "Builder",
    "Contract",
    "Outcome",
    "Pipeline",
    "Step",
    "completed",
    "completed_step",
    "read_pipeline",
    "run_pipeline",
    "tables_read",
    "write_pipeline",
]
