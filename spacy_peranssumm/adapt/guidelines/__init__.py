"""Guidelines that a model writes for itself, by comparing its summaries with references."""
