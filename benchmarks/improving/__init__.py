"""Tuning a team, and a ladder of models."""
