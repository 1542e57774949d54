"""Pretrained models: where their files are, and how they run."""
