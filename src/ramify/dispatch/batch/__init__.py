"""Many goals for one team, each as a run of its own."""
