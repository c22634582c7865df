"""Pipeline tasks over public tables: a goal and some files in, one or more tables out.

A model wrote the tasks, with no sight of the system. Those in the files whose names start with `tuning` are
to tune on. Those in `held_out` and `held_out_more`, which together make the part "held-out", are of like
kinds and difficulty, mostly over other tables. `shared_tables` holds the tables that `tuning_worded` and
`held_out_more` both start from. Whoever tunes the system should not open the two `held_out` files, or that
part's inputs and results.
"""
