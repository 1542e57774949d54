"""Adapting to a new forum or domain: guidelines, forecasts and fine-tuning."""
