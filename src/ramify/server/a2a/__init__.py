"""The A2A door. A task is a run. Only `routes` and `offer` are imported before the first A2A request."""
