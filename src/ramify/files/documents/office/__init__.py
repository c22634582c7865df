"""Word and PowerPoint files, read from their XML."""
