"""The data team's longer road: a goal of several steps in; checked tables and a pipeline recipe out."""
