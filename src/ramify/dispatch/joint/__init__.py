"""One lead over the research team and the data team, for a goal that comes with documents and tables."""
