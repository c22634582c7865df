"""Charts of a step's table. The database sums the rows up, so a table of any size will do."""
