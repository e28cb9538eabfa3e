"""Running a graph with ONNX Runtime."""

import numpy as np

from engine.core.errors import UserError
from engine.core.readings import Values
from engine.learning.graphs import INPUT

ROWS_AT_ONCE = 2048


class Graph:
    """Give it only graphs that this program has just written, or that `graphs.vet` has passed."""

    def __init__(self, content: bytes) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise UserError("ONNX Runtime cannot load this model. Train the model again.") from error

    def run(self, features: Values) -> Values:
        """One row of changes for each row of features."""
        starts = range(0, len(features), ROWS_AT_ONCE)
        try:
            return np.concatenate([self._session.run(None, {INPUT: features[i : i + ROWS_AT_ONCE]})[0] for i in starts])
        except Exception as error:
            raise UserError("This model does not take the inputs that its card names. Train it again.") from error
