"""Writing ONNX graphs. A value goes by its name, and its first axis is the batch."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from . import Array

OPSET = 17
CHOICE = "choice"  # among a network's outputs: what it holds best, as a `FlatEncoder` takes it


class Graph:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, dtype: Any, shape: Sequence[int]) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._inputs.append(helper.make_tensor_value_info(name, kind, ["batch", *map(int, shape)]))
        return name

    def output(self, name: str, value: str) -> None:
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(helper.make_empty_tensor_value_info(name))

    def _constant(self, value: Any) -> str:
        """Numbers become float32 or int64."""
        array, name = np.asarray(value), f"/constant_{len(self._constants)}"
        dtype = {"f": np.float32, "b": np.bool_}.get(array.dtype.kind, np.int64)
        self._constants.append(numpy_helper.from_array(array.astype(dtype), name))
        return name

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """An input that is not a name is a constant."""
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        self._nodes.append(helper.make_node(kind, names, [name := f"/{kind}_{len(self._nodes)}"], **attributes))
        return name

    def cast(self, value: str, dtype: Any) -> str:
        return self.op("Cast", value, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def joined(self, values: Sequence[str]) -> str:
        return self.op("Concat", *values, axis=1) if len(values) > 1 else values[0]

    def convolved(self, image: str, layers: Sequence[tuple[Array, Array, int, int]]) -> str:
        """Rectified convolutions, each with kernels [out, in, side, side], a bias, a stride and a padding.

        The image has its channels last, and so has the flat result.
        """
        image = self.op("Transpose", image, perm=[0, 3, 1, 2])
        for kernels, bias, stride, padding in layers:
            image = self.op("Relu", self.op("Conv", image, kernels, bias, strides=[stride] * 2, pads=[padding] * 4))
        return self.op("Flatten", self.op("Transpose", image, perm=[0, 2, 3, 1]))

    def masked(self, scores: str, mask: str | None) -> str:
        return scores if mask is None else self.op("Where", mask, scores, -np.inf)

    def model(self, metadata: Mapping[str, str]) -> onnx.ModelProto:
        graph = helper.make_graph(self._nodes, "policy", self._inputs, self._outputs, self._constants)
        model = helper.make_model_gen_version(
            graph, opset_imports=[helper.make_opsetid("", OPSET)], producer_name="scrimmage"
        )
        helper.set_model_props(model, dict(metadata))
        return onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)


class GraphInputs(NamedTuple):
    """A `FlatBatch` in a graph."""

    vector: str | None
    images: list[str]  # float32, scaled, channels last
    mask: str | None


Exporter = Callable[[Graph, GraphInputs], dict[str, str]]  # adds a network to a graph, and gives its outputs by name
