"""The AutoML team against FLAML and default gradient boosting, on public tables."""
