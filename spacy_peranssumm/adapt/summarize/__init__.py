"""Summaries of documents, or of a thread's perspectives: minimal, in-context or by guidelines."""
