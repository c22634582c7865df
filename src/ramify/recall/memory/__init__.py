"""What people said, kept word for word, and what a model drew from it."""
