"""Searching for edits to a team, and keeping them only if they win on cases that the search never saw."""
