"""Readers and writers. Start from `reading.read_threads` and `writing.write_threads`."""
