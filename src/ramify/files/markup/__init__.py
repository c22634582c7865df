"""From the text of a web page to the cells of its tables. Nothing is fetched, and nothing is run."""
