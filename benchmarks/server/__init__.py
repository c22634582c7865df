"""What the runtime itself costs, with a model that answers at once."""
