"""What the forecast pipeline needs to know about a dryer: its outlet follows what went in hours ago."""

from engine.core.clock import HOUR
from engine.core.readings import Indices, Values
from engine.learning import features
from engine.learning.general import LSTM
from engine.learning.history import History
from engine.learning.recipe import Candidate, Recipe
from engine.learning.ridge import Ridge

LAGS = [1, 2, 3, 4, 5, 6, 8]


def setting_features(history: History, origins: Indices) -> Values:
    own = history.targets.changes(origins, [*LAGS, 12, 24])
    return features.joined(history, origins, own, features.input_changes(history, origins, LAGS))


RECIPE = Recipe(
    kind="dryer",
    target_role="outlet_moisture",
    input_roles=("inlet_moisture", "air_temperature", "discharge_interval", "module_temperature"),
    pace=HOUR,
    horizons=[HOUR],
    candidates={
        "ridge": Candidate("Ridge regression on recent samples and settings", setting_features, Ridge),
        "lstm": LSTM,
    },
    auto=("ridge", "lstm"),
)
