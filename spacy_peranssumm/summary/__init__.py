"""Extractive summaries, and the check of written summaries against their spans."""
