"""The recipe format, the checks on a query, and the runner that needs no model."""

from ramify.periods import Period, find_periods
from ramify.recipes.checks import check_query, doubts
from ramify.recipes.checks.text import unfounded_numbers
from ramify.recipes.making import make_recipe
from ramify.recipes.recipe import Condition, Recipe
from ramify.recipes.recipe_file import read_recipe
from ramify.recipes.runner import run_recipe

__all__ = [
    "Condition",
    "Period",
    "Recipe",
    "check_query",
    "doubts",
    "find_periods",
    "make_recipe",
    "read_recipe",
    "run_recipe",
    "unfounded_numbers",
]
