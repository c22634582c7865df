"""PDF files: PDFium gives the characters and their places, and the rest is worked out here."""
