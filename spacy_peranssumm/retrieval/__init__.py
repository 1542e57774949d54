"""Finds the labelled threads nearest to a new one, to show an LLM as examples."""
