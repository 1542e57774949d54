"""The `peranssumm` command."""
