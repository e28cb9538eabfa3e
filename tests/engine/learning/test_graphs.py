import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import helper, numpy_helper

from engine.core.errors import UserError
from engine.learning import graphs

OURS = graphs.clipped_linear(np.ones(3, np.float32), np.ones((3, 2), np.float32))


def external_weights(model):
    weights = model.graph.initializer[-1]
    weights.ClearField("raw_data")
    weights.data_location = onnx.TensorProto.EXTERNAL
    weights.external_data.add(key="location", value="weights.bin")


def external_constant(model):
    external_weights(model)
    model.graph.node.insert(0, helper.make_node("Constant", [], ["weights"], value=model.graph.initializer.pop()))


def widened(model):
    for name, shape in (("tall", (9000, 1, 1, 1)), ("wide", (1, 9000, 1, 1))):
        model.graph.initializer.append(numpy_helper.from_array(np.zeros(shape, np.float32), name))
    model.graph.node.append(helper.make_node("Add", ["tall", "wide"], ["huge"]))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (external_weights, "external data"),
        (external_constant, "external data"),
        (lambda model: setattr(model.graph.node[0], "op_type", "Loop"), r"operators .* \(Loop\)"),
        (lambda model: setattr(model.graph.node[0], "domain", "com.microsoft"), "operators"),
        (lambda model: model.graph.node[0].attribute.append(helper.make_attribute("body", model.graph)), "subgraphs"),
        (lambda model: model.graph.node[2].input.pop(), "not valid ONNX"),
        (lambda model: setattr(model, "doc_string", "x" * graphs.MOST_BYTES), "larger than 20 MB"),
        (widened, "too much memory"),
    ],
)
def test_a_graph_that_we_would_not_write_is_refused(change, reason):
    graphs.vet("ridge", OURS)
    model = onnx.load_model_from_string(OURS)
    change(model)
    with pytest.raises(UserError, match=reason):
        graphs.vet("ridge", model.SerializeToString())


@given(st.integers(0, len(OURS) - 10))
def test_a_graph_cut_short_is_refused(length):
    with pytest.raises(UserError, match="refused"):
        graphs.vet("ridge", OURS[:length])
