"""A table from documents: find the entities, fill a row for each, merge duplicates, and fill the gaps."""
