"""Writing and vetting ONNX graphs. Importing onnx stalls every thread, so a window calls these in the trainer."""

import math
from typing import TYPE_CHECKING

from engine.core.errors import UserError
from engine.core.readings import Values

if TYPE_CHECKING:
    import onnx

INPUT, OUTPUT = "features", "changes"
OPSET, IR_VERSION = 17, 8

MOST_BYTES = 20_000_000
MOST_NODES = 500
MOST_VALUES_PER_ROW = 50_000

# Everything that our own exports contain. None of these reads a file, loops, or makes a tensor out of a shape.
OPERATORS = frozenset(
    "Add Constant Conv Div Gather Gemm LSTM MatMul Max MaxPool Min Mul ReduceMean Relu Sigmoid Slice Squeeze Sub "
    "Transpose Unsqueeze".split()
)


def clipped_linear(limits: Values, weights: Values) -> bytes:
    from onnx import TensorProto, helper, numpy_helper

    inputs, outputs = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", size])]
        for name, size in zip((INPUT, OUTPUT), weights.shape, strict=True)
    )
    steps = [
        helper.make_node("Min", [INPUT, "highest"], ["capped"]),
        helper.make_node("Max", ["capped", "lowest"], ["clipped"]),
        helper.make_node("MatMul", ["clipped", "weights"], [OUTPUT]),
    ]
    constants = map(numpy_helper.from_array, (limits, -limits, weights), ("highest", "lowest", "weights"))
    return _serialised(helper.make_graph(steps, "ridge", inputs, outputs, list(constants)))


def _serialised(graph: "onnx.GraphProto") -> bytes:
    from onnx import helper

    return helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION
    ).SerializeToString()


def without_initial_states(exported: bytes) -> bytes:
    """Torch builds an LSTM's zero start from the input's shape. ONNX starts from zero anyway, so drop those nodes."""
    import onnx

    model = onnx.load_model_from_string(exported)
    needed, kept = {OUTPUT}, []
    for node in reversed(model.graph.node):
        if node.op_type == "LSTM":
            del node.input[4:]
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(node)
    graph = model.graph
    return _serialised(onnx.helper.make_graph(kept[::-1], "network", graph.input, graph.output, graph.initializer))


def vet(name: str, content: bytes) -> None:
    """Refuse a graph that could read other files, run code we never write, or exhaust memory."""
    import onnx
    from google.protobuf.message import DecodeError

    def refuse(reason: str) -> UserError:
        return UserError(f"The model's '{name}' graph is refused: {reason}. Train the model again in GrainDesk.")

    if len(content) > MOST_BYTES:
        raise refuse(f"it is larger than {MOST_BYTES // 10**6} MB")
    try:
        model = onnx.load_model_from_string(content)
        # These come first because the checker itself looks for external files.
        if fault := _forbidden_part(model):
            raise refuse(fault)
        onnx.checker.check_model(model, full_check=True)
        if _largest_tensor(model) > MOST_VALUES_PER_ROW:
            raise refuse("it needs too much memory, or does not say how much")
    except (DecodeError, ValueError, onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        raise refuse("it is not valid ONNX") from error


def _forbidden_part(model: "onnx.ModelProto") -> str:
    graph = model.graph
    attributes = [attribute for node in graph.node for attribute in node.attribute]
    tensors = [*graph.initializer, *(tensor for entry in attributes for tensor in (entry.t, *entry.tensors))]
    if any(tensor.data_location or tensor.external_data for tensor in tensors):
        return "it names other files to read (external data)"
    if foreign := sorted({node.op_type for node in graph.node if node.domain or node.op_type not in OPERATORS}):
        return f"it uses operators that GrainDesk never writes ({', '.join(foreign)[:80]})"
    nested = any(
        entry.HasField("g") or entry.graphs or entry.HasField("sparse_tensor") or entry.sparse_tensors
        for entry in attributes
    )
    if nested or model.functions or model.training_info or graph.sparse_initializer:
        return "it has subgraphs, functions or sparse tensors, which GrainDesk never writes"
    if len(graph.node) > MOST_NODES:
        return f"it has more than {MOST_NODES} steps"
    if [end.name for end in (*graph.input, *graph.output)] != [INPUT, OUTPUT]:
        return "its inputs and outputs are not those of a GrainDesk model"
    return ""


def _largest_tensor(model: "onnx.ModelProto") -> float:
    """The most values per input row in any step. Two batch sizes show a step that grows faster than the batch."""
    import onnx

    largest = 0.0
    constants = {node.output[0] for node in model.graph.node if node.op_type == "Constant"}
    results = [name for node in model.graph.node for name in node.output if name and name not in constants]
    del model.graph.value_info[:]
    model.graph.output[0].type.tensor_type.ClearField("shape")
    for batch in (1, MOST_VALUES_PER_ROW * 2):
        for dimension in model.graph.input[0].type.tensor_type.shape.dim[:1]:
            dimension.dim_value = batch
        inferred = onnx.shape_inference.infer_shapes(model, strict_mode=True, data_prop=True).graph
        sizes = {
            value.name: math.prod(d.dim_value or math.inf for d in value.type.tensor_type.shape.dim)
            for value in (*inferred.value_info, *inferred.output)
            if value.type.tensor_type.HasField("shape")
        }
        largest = max([largest, *(sizes.get(name, math.inf) / batch for name in results)])
    return largest
