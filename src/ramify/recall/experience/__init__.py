"""What checked runs, and the people who correct them, leave for later runs."""
