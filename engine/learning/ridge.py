"""Ridge regression pooled over all series, solved in closed form."""

import numpy as np

from engine.core.readings import Values
from engine.jobs import Job
from engine.learning import graphs
from engine.learning.recipe import Examples

ROWS_FOR_LIMITS = 20_000


class Ridge:
    """Sensors of one store move together, so the penalty counts origins, not pairs: short histories shrink most.

    Features and outcomes are cut off at the size that the share `usual` of them keeps within. One refill then neither
    sets the weights nor is extrapolated.
    """

    def __init__(self, _seed: int, penalty: float = 5.0, usual: float = 0.999) -> None:
        self._penalty, self._usual = penalty, usual
        self._limits = self._weights = np.zeros(0, np.float32)

    def fit(self, examples: Examples, job: Job) -> None:
        rows = examples.features.reshape(-1, examples.features.shape[-1])
        changes = examples.changes.reshape(len(rows), -1)
        self._limits = self._usual_size(rows)
        features = rows.clip(-self._limits, self._limits).astype(np.float64)
        known = ~np.isnan(changes)
        changes = np.where(known, changes, np.float32(0))
        largest = self._usual_size(changes)
        # There is no intercept: with nothing to go on, the forecast is persistence.
        gram, moments = features.T @ features, features.T @ changes.clip(-largest, largest)
        penalty = np.diag(self._penalty / len(examples.origins) * np.diag(gram) + 1e-6)
        weights = []
        for horizon in range(changes.shape[1]):
            job.check()
            unknown = features[~known[:, horizon]]
            weights.append(np.linalg.solve(gram - unknown.T @ unknown + penalty, moments[:, horizon]))
        self._weights = np.column_stack(weights).astype(np.float32)

    def predict(self, features: Values) -> Values:
        return features.clip(-self._limits, self._limits) @ self._weights

    def export(self) -> bytes:
        return graphs.clipped_linear(self._limits, self._weights)

    def _usual_size(self, rows: Values) -> Values:
        """Zeros stand for unknowns, so they do not count."""
        sizes = np.sort(np.abs(rows[np.linspace(0, len(rows) - 1, min(len(rows), ROWS_FOR_LIMITS)).astype(int)].T))
        rank = sizes.shape[1] - 1 - ((1 - self._usual) * np.count_nonzero(sizes, axis=1)).astype(int)
        return sizes[np.arange(len(sizes)), rank]
