"""Memory, experience and the catalogue."""
