"""What a run leaves: the score, the model, its training script and its report."""
