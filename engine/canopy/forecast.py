"""What the forecast pipeline needs to know about a crop canopy: it follows the sun."""

import numpy as np

from engine.core.clock import DAY, HOUR, MINUTE
from engine.core.readings import Indices, Values, mean_of_good
from engine.learning import features
from engine.learning.general import LSTM
from engine.learning.history import History
from engine.learning.recipe import Candidate, Recipe
from engine.learning.ridge import Ridge

SPANS = [30 * MINUTE, HOUR, 2 * HOUR, 3 * HOUR]


def daily_features(history: History, origins: Indices) -> Values:
    days = [features.change_last_cycle(history, origins, back * DAY, SPANS, HOUR / 2) for back in range(1, 8)]
    usual = mean_of_good(np.stack([history.targets.ago(origins, back * DAY, HOUR / 2) for back in range(1, 8)]), axis=0)
    return features.joined(
        history,
        origins,
        history.targets.changes(origins, [1, 2, 3, 6, 12, 18]),
        mean_of_good(np.stack(days), axis=0),
        (usual - history.targets.now(origins))[..., None],
        features.cycle(history, origins, DAY, harmonics=3),
        features.input_changes(history, origins, [1, 6]),
    )


RECIPE = Recipe(
    kind="canopy",
    target_role="canopy_temperature",
    input_roles=("ambient_temperature", "ambient_humidity", "solar_radiation"),
    pace=10 * MINUTE,
    horizons=[HOUR, 2 * HOUR, 3 * HOUR],
    candidates={
        "ridge": Candidate("Ridge regression on the time of day and last week's daily course", daily_features, Ridge),
        "lstm": LSTM,
    },
    auto=("ridge", "lstm"),
)
