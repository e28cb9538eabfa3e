"""Building blocks for causal features. Each gives [origin, series, feature], or something that broadcasts to it."""

import numpy as np

from engine.core.readings import Indices, Values
from engine.learning.history import History

WINDOW = 10


def joined(history: History, origins: Indices, *blocks: Values) -> Values:
    """Side by side. What is unknown becomes 0, which in a difference means 'no change'."""
    shape = len(origins), history.targets.values.shape[1]
    features = np.concatenate([np.broadcast_to(block, (*shape, block.shape[-1])) for block in blocks], axis=-1)
    features[np.isnan(features)] = 0
    return features


def window(history: History, origins: Indices) -> Values:
    """The last ten values, oldest first: what a network reads."""
    now = history.targets.now(origins)[..., None]
    return joined(history, origins, now + history.targets.changes(origins, range(1, WINDOW))[..., ::-1], now)


def cycle(history: History, origins: Indices, period: float, harmonics: int = 1) -> Values:
    angles = 2 * np.pi * (history.times[origins, None] % period / period) * np.arange(1, harmonics + 1)
    return np.c_[np.sin(angles), np.cos(angles)][:, None].astype(np.float32)


def change_last_cycle(history: History, origins: Indices, period: float, spans: list[int], slack: float) -> Values:
    """How each series moved over the coming `spans` of seconds, one period ago."""
    start = history.targets.ago(origins, period, slack)
    return np.stack([history.targets.ago(origins, period - span, slack) - start for span in spans], axis=-1)


def input_changes(history: History, origins: Indices, lags: list[int]) -> Values:
    return history.inputs.changes(origins, lags).reshape(len(origins), 1, -1)
