"""The forecast recipe for each kind of asset."""

from engine.canopy.forecast import RECIPE as CANOPY
from engine.dryer.forecast import RECIPE as DRYER
from engine.silo.forecast import RECIPE as GRAIN

RECIPES = {recipe.kind: recipe for recipe in (GRAIN, CANOPY, DRYER)}
RECIPE_OF_ASSET = {"silo": GRAIN, "plot": CANOPY, "dryer": DRYER}
