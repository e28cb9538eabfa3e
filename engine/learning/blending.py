"""Weights for the candidates. Whatever weight is not given to them stays with persistence."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from engine.core.readings import Values

SHRINK = 0.1
ROUNDS = 200


def blend_weights(predicted: Sequence[Values], actual: Sequence[Values]) -> NDArray[np.float64]:
    """Weights ≥ 0 that sum to at most 1, for one horizon.

    For each validation period, `predicted` is [pair, candidate] and `actual` is [pair], both as changes. Periods
    count equally, each against its own persistence error, so one refill does not decide the blend.
    """
    count = predicted[0].shape[1]
    gram, moments, periods = np.zeros((count, count)), np.zeros(count), 0
    for guesses, outcomes in zip(predicted, actual, strict=True):
        known = ~np.isnan(outcomes)
        guesses, outcomes = guesses[known].astype(float), outcomes[known].astype(float)
        if (persistence := outcomes @ outcomes) > 0:
            gram += guesses.T @ guesses / persistence
            moments += guesses.T @ outcomes / persistence
            periods += 1
    weights = np.zeros(count)
    if not periods or not gram.any():
        return weights
    # The penalty grows with the error left over: a candidate that explains little is trusted less than it asks.
    unexplained = 1 - np.max(np.maximum(moments, 0) ** 2 / np.maximum(np.diag(gram), 1e-12)) / periods
    gram += SHRINK * unexplained * periods * np.diag(np.diag(gram) / periods + 0.25)
    rate = 1 / np.linalg.eigvalsh(gram)[-1]
    for _ in range(ROUNDS):
        weights = _within_budget(weights - rate * (gram @ weights - moments))
    return weights


def _within_budget(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """The nearest weights that are ≥ 0 and sum to at most 1."""
    excess = (np.cumsum(np.sort(weights)[::-1]) - 1) / np.arange(1, len(weights) + 1)
    return np.maximum(weights - max(excess.max(), 0), 0)
