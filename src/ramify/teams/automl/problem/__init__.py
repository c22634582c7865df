"""Working out what is to be predicted, from which columns, and how to test that fairly."""
