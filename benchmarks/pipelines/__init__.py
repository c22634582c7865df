"""Pipeline tasks over public tables: a goal and some files in, one or more tables out.

A model wrote the tasks, with no sight of the system. Those in `tuning` and `tuning_more` are to tune on.
Those in `held_out` are of like kinds and difficulty, over other tables. Whoever tunes the system should not
open the two `held_out` files, or that part's inputs and results.
"""
