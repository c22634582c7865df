"""Word and PowerPoint files, read with python-docx and python-pptx."""
