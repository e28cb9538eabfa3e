"""The grain-temperature paper's augmentation in the frequency and time domains."""

import numpy as np

from engine.core.readings import Values

GAIN = 1.2
NOISE = 0.01
DOMINANT = 2


def amplify_dominant(paths: Values) -> Values:
    """Strengthen each row's strongest oscillations and keep its mean. Scaling the whole spectrum only rescales it."""
    spectrum = np.fft.rfft(paths)
    strongest = 1 + np.argsort(np.abs(spectrum[:, 1:]), axis=1)[:, -DOMINANT:]
    spectrum[np.arange(len(paths))[:, None], strongest] *= GAIN
    return np.fft.irfft(spectrum, paths.shape[1]).astype(np.float32)


def add_noise(values: Values, deviation: float, random: np.random.Generator) -> Values:
    """The paper's σ applies to z-scores, so it is scaled by the series' `deviation`."""
    return values + np.float32(NOISE * deviation) * random.standard_normal(values.shape, np.float32)
