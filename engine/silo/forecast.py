"""What the forecast pipeline needs to know about stored grain."""

import numpy as np

from engine.core.channels import GRAIN
from engine.core.clock import DAY, YEAR
from engine.core.readings import Indices, Values
from engine.learning import features
from engine.learning.general import LSTM
from engine.learning.history import History
from engine.learning.recipe import Candidate, Learner, Recipe
from engine.learning.ridge import Ridge

LAGS = (1, 2, 3, 5, 7, 10, 14, 21, 30, 60)


def trend_features(history: History, origins: Indices) -> Values:
    """How a sensor and its store have been moving, and how far it is from the grain and air round it."""
    now = history.targets.now(origins)
    changes = history.targets.changes(origins, LAGS)
    surroundings = np.stack([history.over_sensors(now), now[:, history.layer_of]], axis=-1)
    air = history.inputs.now(origins)[:, None]
    return features.joined(
        history, origins, changes, history.over_sensors(changes), surroundings - now[..., None], air - now[..., None]
    )


def seasonal_features(history: History, origins: Indices) -> Values:
    """The same, with the time of year and what each sensor did from this date last year."""
    season = features.cycle(history, origins, YEAR)
    last_year = features.change_last_cycle(history, origins, YEAR, [7 * DAY, 14 * DAY, 30 * DAY, 45 * DAY], 4 * DAY)
    return features.joined(
        history, origins, trend_features(history, origins), season, last_year, history.over_sensors(last_year)
    )


def _ridge(seed: int) -> Learner:
    return Ridge(seed, penalty=30, usual=0.93)


def _paper_network(seed: int) -> Learner:
    from engine.learning.networks import Network
    from engine.silo.network import CnnSeLstm

    return Network("fta-cnn-se-lstm", CnnSeLstm, seed, augment=True)


RECIPE = Recipe(
    kind="grain",
    target_role=GRAIN,
    input_roles=("headspace_temperature", "ambient_temperature"),
    pace=DAY,
    horizons=[days * DAY for days in (1, 2, 3, 5, 7, 10, 14, 21, 30)],
    candidates={
        "ridge": Candidate(
            "Ridge regression on recent trends, the layer, the store and the air", trend_features, _ridge
        ),
        "seasonal-ridge": Candidate("The same, with the season and last year's course", seasonal_features, _ridge),
        "fta-cnn-se-lstm": Candidate(
            "Convolution, channel attention and two LSTMs on the last ten days, with noise and FFT augmentation",
            features.window,
            _paper_network,
        ),
        "lstm": LSTM,
    },
    auto=("ridge", "seasonal-ridge", "fta-cnn-se-lstm"),
)
