"""Forecasts of summary quality on a new corpus, after DA-Pred (Afzal et al., 2025)."""
