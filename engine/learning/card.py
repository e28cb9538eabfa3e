"""A model's card: what it was trained on, how it combines its graphs, and how well it tested."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta

from engine.core.errors import UserError

FORMAT = 1

Span = Annotated[int, Meta(gt=0, le=10**9)]
Moment = Annotated[int, Meta(ge=-(10**6), le=5 * 10**9)]
Share = Annotated[float, Meta(ge=0, le=1)]
Size = Annotated[float, Meta(ge=0, le=1e30)]


@dataclass(frozen=True)
class Errors:
    """MAPE, in %, leaves out readings within 1 of zero. A measure that has no meaning on the data is None."""

    mae: Size
    rmse: Size
    mape: Size | None
    r2: float | None


@dataclass(frozen=True)
class Score:
    """On the test period, which set no weight and no band."""

    pairs: int
    model: Errors
    persistence: Errors
    coverage: Share
    candidate_rmse: dict[str, Size]

    @property
    def ratio(self) -> float:
        """RMSE as a share of persistence's."""
        return self.model.rmse / self.persistence.rmse if self.persistence.rmse else 1.0


@dataclass(frozen=True)
class Horizon:
    """The band's half-width is base + slope × restlessness, with one pair for sensors and one for layer means."""

    seconds: Span
    weights: dict[str, Share]
    sensor_band: tuple[Size, Size]
    mean_band: tuple[Size, Size]
    score: Score


@dataclass(frozen=True)
class Trace:
    """One series through the test period: [horizon][origin]. None is a gap."""

    name: str
    actual: list[list[float | None]]
    predicted: list[list[float | None]]
    half_width: list[list[float | None]]


@dataclass(frozen=True)
class Card:
    format: int
    name: str
    kind: str
    made: Moment
    seed: int
    unit: str
    sensors: list[str]
    layer_means: list[str]
    inputs: list[str]
    pace: Span
    period: tuple[Moment, Moment]
    value_range: tuple[float, float]
    horizons: Annotated[list[Horizon], Meta(min_length=1, max_length=100)]
    test_origins: Annotated[list[Moment], Meta(min_length=1)]
    traces: list[Trace]

    def to_text(self) -> str:
        return msgspec.json.encode(self).decode()

    @staticmethod
    def from_text(text: str | bytes) -> "Card":
        try:
            if msgspec.json.decode(text, type=_Versioned).format > FORMAT:
                raise UserError("This model was made by a newer GrainDesk. Update the program to use it.")
            card = msgspec.json.decode(text, type=Card)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise UserError(f"The model's card is damaged ({error}). Train the model again.") from error
        lines = [line for trace in card.traces for line in (trace.actual, trace.predicted, trace.half_width)]
        if any([len(row) for row in line] != [len(card.test_origins)] * len(card.horizons) for line in lines):
            raise UserError("The model's card is damaged (its backtest is incomplete). Train the model again.")
        return card


@dataclass(frozen=True)
class _Versioned:
    format: int


class Model(NamedTuple):
    """A card, and the ONNX graph of each candidate that has weight in it."""

    card: Card
    graphs: dict[str, bytes]
