"""A regressor for tables that have many rows but few targets.

    change = distance × (level - source score)

The source's score is known and nothing changes at no distance, so only the level is estimated, by
a ridge for tuned systems and one for the rest. Strong penalties are averaged, not chosen: choosing
by rows rewards whatever recognises a target, and there are too few domains to choose by.
"""

import numpy as np

from .formulas import Linear
from .outcomes import DISTANCE, SOURCE_SCORE, TUNED, Outcome

# Per row, on standardised features.
_PENALTIES = (30.0, 10.0, 3.0, 1.0, 0.3)


def fit_anchored(rows: Outcome) -> Linear:
    states = rows.column(TUNED)
    plain, *tuned = (_level(rows.rows(states == state)) for state in np.unique(states))
    weights = dict(zip(rows.names, plain[1:], strict=True))
    if tuned:
        shift = tuned[0] - plain
        weights |= {f"{TUNED}*{name}": w for name, w in zip(rows.names, shift[1:], strict=True)}
        weights[TUNED] = shift[0]
    if rows.start.any():
        weights[SOURCE_SCORE] -= 1
    kept = {term: float(weight) for term, weight in weights.items() if weight}
    if DISTANCE not in rows.names:
        return Linear(float(plain[0]), kept)
    return Linear(
        0.0, {DISTANCE: float(plain[0])} | {f"{DISTANCE}*{t}": w for t, w in kept.items()}
    )


def _level(rows: Outcome) -> np.ndarray:
    """The intercept, then the weights. A constant feature gets none."""
    distance = np.ones(len(rows.values))
    if DISTANCE in rows.names:
        distance = np.maximum(rows.column(DISTANCE), 1e-6)
    # With these shares, the squared error of the level is that of the change.
    wanted, shares = rows.start + rows.values / distance, distance**2 / np.sum(distance**2)
    centre, spread = shares @ rows.features, rows.features.std(axis=0)
    spread[spread < 1e-12] = np.inf
    scaled = (rows.features - centre) / spread
    gram, moments = scaled.T * shares @ scaled, scaled.T * shares @ wanted
    fits = [np.linalg.solve(gram + penalty * np.eye(len(gram)), moments) for penalty in _PENALTIES]
    weights = np.mean(fits, axis=0) / spread
    return np.array([shares @ wanted - weights @ centre, *weights])
