"""Reading journals to make things better."""
