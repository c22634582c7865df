"""What the reports that people read have in common."""
