"""What a new recipe records of its sources, so that a rerun notices when they drift."""
