"""One module per command. Each imports its heavy parts only when it runs."""
