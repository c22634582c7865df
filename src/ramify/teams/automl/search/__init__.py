"""Trying ideas as experiments, and blending the best."""
