"""Pipeline tasks over public tables: a goal and some files in, one or more tables out.

The tasks were written by a model, in pairs of like kind and difficulty. A seeded coin put one of each pair in
`tuning` and the other in `held_out`; pairs that share a table shared a toss, so no table is in both.
Whoever tunes the system should not open `held_out.py`, or that part's inputs and results.
"""
