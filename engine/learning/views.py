"""A model's card as words, tables and charts."""

import numpy as np

from engine.core.channels import ROLES
from engine.core.clock import YEAR, span_words
from engine.core.display import Display
from engine.core.figures import NEUTRAL, SERIES_COLOURS, Cell, Chart, Column, Notice, Series, Table
from engine.core.units import DEGREES_APART
from engine.core.wording import counted, listed
from engine.learning.card import Card, Errors, Horizon, Trace
from engine.learning.recipe import PERSISTENCE, Recipe

CLEARLY_BETTER = 0.95
LOW_COVERAGE = 0.8


def error_unit(card: Card) -> str:
    return DEGREES_APART if card.unit == "°C" else card.unit


def verdict(card: Card, horizon: Horizon, display: Display) -> Notice:
    """How far to trust one horizon, in a sentence."""
    score, unit = horizon.score, error_unit(card)
    own, naive = (display.amount(errors.mae, unit, 2) for errors in (score.model, score.persistence))
    doubts = []
    if score.ratio > CLEARLY_BETTER and card.name != PERSISTENCE:
        doubts.append("It was no better than assuming no change.")
    if score.coverage < LOW_COVERAGE:
        doubts.append("Its band was too narrow.")
    young = ["It has not seen every season yet."] * (card.kind == "grain" and card.period[1] - card.period[0] < YEAR)
    text = (
        f"In its test, the forecast {span_words(horizon.seconds)} ahead was off by {own} on average, against {naive} "
        f"for assuming no change, and its 90\xa0% band held {100 * score.coverage:.0f}\xa0% of readings."
    )
    return Notice("warning" if doubts else "note", " ".join([text, *doubts, *young]))


def facts(card: Card, recipe: Recipe, display: Display) -> Table:
    inputs = [
        f"{ROLES[role].label.lower()} ({display.unit(ROLES[role].unit)})" for role in card.inputs if role in ROLES
    ]
    low, high = (display.amount(value, card.unit) for value in card.value_range)
    means = [counted(len(card.layer_means), "layer mean")] if card.layer_means else []
    tried = [name for name in card.horizons[0].score.candidate_rmse if name in recipe.candidates]
    rows = [
        ["Forecasts", listed([counted(len(card.sensors), "sensor"), *means])],
        ["Inputs", listed([f"their own past ({display.unit(card.unit)}, {span_words(card.pace)} apart)", *inputs])],
        [
            "Trained on",
            f"{display.day(card.period[0])} to {display.day(card.period[1])}, readings from {low} to {high}",
        ],
        ["Tested from", f"{display.day(card.test_origins[0])}, fitted and weighted on earlier readings only"],
        ["Made", f"{display.time(card.made)}, seed {card.seed}"],
        *([name, recipe.candidates[name].about] for name in tried),
    ]
    return Table("Model card", [Column("Item"), Column("Value")], rows)


def score_table(card: Card, display: Display) -> Table:
    """Each measure beside persistence's, which is the forecast 'no change'."""
    unit = error_unit(card)

    def measures(errors: Errors) -> list[Cell]:
        return [display.value(errors.mae, unit), display.value(errors.rmse, unit), errors.mape, errors.r2]

    kinds = [("MAE", display.unit(unit), 2), ("RMSE", display.unit(unit), 2), ("MAPE", "%", 1), ("R²", "", 3)]
    columns = [Column(title, *rest) for name, *rest in kinds for title in (name, f"Persistence {name}")]  # type: ignore[arg-type]
    rows = []
    for horizon in card.horizons:
        pairs = zip(measures(horizon.score.model), measures(horizon.score.persistence), strict=True)
        rows.append(
            [span_words(horizon.seconds), *(cell for pair in pairs for cell in pair), 100 * horizon.score.coverage]
        )
    return Table("Test errors", [Column("Ahead"), *columns, Column("In band", "%", 0)], rows)


def candidate_table(card: Card, display: Display) -> Table:
    """Each candidate's own test error, and its weight in the blend."""
    unit, names = error_unit(card), [*card.horizons[0].score.candidate_rmse, PERSISTENCE]
    columns = [Column(f"{name} RMSE", display.unit(unit), 2) for name in names] + [
        Column(f"{name} weight", "%", 0) for name in names
    ]
    rows: list[list[Cell]] = []
    for horizon in card.horizons:
        errors = horizon.score.candidate_rmse | {PERSISTENCE: horizon.score.persistence.rmse}
        weights = horizon.weights | {PERSISTENCE: max(1.0 - sum(horizon.weights.values()), 0.0)}
        rows.append(
            [
                span_words(horizon.seconds),
                *(display.value(errors.get(name, np.nan), unit) for name in names),
                *(100 * weights.get(name, 0.0) for name in names),
            ]
        )
    return Table("Candidates", [Column("Ahead"), *columns], rows)


def backtest_chart(card: Card, trace: Trace, index: int, display: Display) -> Chart:
    """What was forecast for each day of the test period, beside what was then measured."""
    ahead = card.horizons[index].seconds
    times = np.array(card.test_origins) + ahead
    actual, predicted, half_width = (
        np.array(line[index], float) for line in (trace.actual, trace.predicted, trace.half_width)
    )
    low, middle, high = (display.value(predicted + side * half_width, card.unit) for side in (-1, 0, 1))
    series = [
        Series("Measured", times, display.value(actual, card.unit), colour=NEUTRAL),
        Series("Forecast with 90 % band", times, middle, low, high, SERIES_COLOURS[0]),
    ]
    return Chart(f"Backtest {span_words(ahead)} ahead: {trace.name}", display.unit(card.unit), series, display.zone)
