"""Finding how a table differs from what its contract says of it."""
