"""Recipes of several steps: a folder with one SELECT and one contract for each."""

from ramify.recipes.pipelines.pipeline import Pipeline, read_pipeline
from ramify.recipes.pipelines.runner import run_pipeline

__all__ = ["Pipeline", "read_pipeline", "run_pipeline"]
