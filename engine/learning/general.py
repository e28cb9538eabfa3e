"""Candidates that suit any target."""

from engine.learning import features
from engine.learning.recipe import Candidate, Learner


def _lstm(seed: int) -> Learner:
    from engine.learning.networks import Network, PlainLstm

    return Network("lstm", PlainLstm, seed)


LSTM = Candidate("One LSTM layer of 64 units on the last ten values", features.window, _lstm)
