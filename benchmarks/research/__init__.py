"""The research team."""
