"""Recipes that predict a column with a saved model. They need NumPy and SciPy, and no language model."""
