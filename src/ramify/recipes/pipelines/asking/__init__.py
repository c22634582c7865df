"""Steps in which a model reads each value of a column."""
