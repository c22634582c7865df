"""Running a team on cases, scoring it, and comparing two such runs."""
