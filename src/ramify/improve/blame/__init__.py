"""Which steps of a run helped, and which went wrong first."""
