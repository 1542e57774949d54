"""Annotating whole files: resumable output, worker processes and Ray."""
