"""Tools, skills and their owners in one index, to be found by what they do."""
