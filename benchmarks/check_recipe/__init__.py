"""The data and network with which `fit_check.py` tunes the judge of summaries."""
