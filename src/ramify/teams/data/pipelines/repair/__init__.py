"""Mending a pipeline whose inputs have drifted. No contract is loosened: the data is brought to it."""
