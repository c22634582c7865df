"""Spreading work over the processes and machines of a Ray cluster."""
