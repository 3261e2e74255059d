"""Writing ONNX graphs: nodes, constants, and matrix products in float32 or int8."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

OPSET = 18
_IR_VERSION = 8
_FUSED = "com.microsoft"  # the domain of ONNX Runtime's own operators
_SMALLEST = 1e-12
_LARGEST_EXCESS = 32
_GELU_FLOOR = -0.17
_GELU_ZERO = 12  # the level that stands for 0, leaving the lower ones to negative values

Value = str
"""The name of a tensor in a graph."""


class Graph:
    """A graph under construction. An operand is a `Value`, None for an omitted one, or a constant."""

    def __init__(self, int8: bool = False) -> None:
        self.int8 = int8
        self._model = helper.make_model(
            helper.make_graph([], "classifier", [], []),
            ir_version=_IR_VERSION,
            opset_imports=[helper.make_opsetid("", OPSET), helper.make_opsetid(_FUSED, 1)],
        )
        self._graph = self._model.graph

    def input(self, name: str, axes: Sequence[str], kind: int = onnx.TensorProto.INT64) -> Value:
        self._graph.input.append(helper.make_tensor_value_info(name, kind, axes))
        return name

    def op(self, kind: str, *operands: Any, domain: str = "", **attributes: Any) -> Value:
        name = f"{kind}_{len(self._graph.node)}"
        inputs = [self._value(operand) for operand in operands]
        self._graph.node.append(helper.make_node(kind, inputs, [name], domain=domain, **attributes))
        return name

    def fused(self, kind: str, *operands: Any, **attributes: Any) -> Value:
        return self.op(kind, *operands, domain=_FUSED, **attributes)

    def finish(self, outputs: Mapping[str, tuple[Value, Sequence[str | int]]]) -> onnx.ModelProto:
        """The model, given each output's value and axes."""
        for name, (value, axes) in outputs.items():
            self._graph.node.append(helper.make_node("Identity", [value], [name]))
            self._graph.output.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, axes))
        return self._model

    def lookup(self, table: np.ndarray, ids: Value) -> Value:
        """Rows of `table`, which an int8 graph stores with a scale for each row."""
        if not self.int8:
            return self.op("Gather", table, ids)
        scales = np.abs(table).max(axis=1, keepdims=True).clip(_SMALLEST) / 127
        levels = self.op("Gather", np.rint(table / scales).astype(np.int8), ids)
        return self.op("Mul", self.op("Cast", levels, to=onnx.TensorProto.FLOAT), self.op("Gather", scales, ids))

    def products(
        self, x: Value, weights: Sequence[np.ndarray], sizes: np.ndarray | None = None, after_gelu: bool = False
    ) -> list[Value]:
        """`x @ weight.T` for each of `weights`, where `x` is `[rows, features]`.

        In int8 each row has its own scale, so a text's answer doesn't depend on the others in its batch.
        After a layer norm a few features dwarf the rest, and that excess is moved into the weights. They are known
        by the norm's relative `sizes`, and by the small weights with which training has learned to read them.
        """
        if not self.int8:
            return [self.op("MatMul", x, weight.T) for weight in weights]
        if sizes is not None:
            read_with = np.linalg.norm(np.concatenate(weights), axis=0).clip(_SMALLEST)
            sizes = np.maximum(sizes, (np.median(read_with) / read_with).clip(1, _LARGEST_EXCESS))
            x, weights = self.op("Mul", x, 1 / sizes), [weight * sizes for weight in weights]
        highest = self.op("ReduceMax", x, [1])
        if after_gelu:
            zero, step = _GELU_ZERO, self.op("Mul", highest, 1 / (255 - _GELU_ZERO))
            step = self.op("Max", step, -_GELU_FLOOR / _GELU_ZERO)
        else:
            largest = self.op("Max", highest, self.op("Neg", self.op("ReduceMin", x, [1])), _SMALLEST)
            zero, step = 128, self.op("Mul", largest, 1 / 127)
        zeros = self.op("Expand", np.uint8(zero), self.op("Shape", x, end=1))
        levels = self.op("QuantizeLinear", x, self.op("Reshape", step, [-1]), zeros, axis=0)
        products = []
        for weight in weights:
            integers, scales = int8_weights(weight)
            product = self.fused("MatMulIntegerToFloat", levels, integers.T, 1.0, scales, np.uint8(zero))
            products.append(self.op("Mul", product, step))
        return products

    def _value(self, operand: Any) -> Value:
        if operand is None or isinstance(operand, Value):
            return operand or ""
        array = np.asarray(operand)
        array = array.astype(np.float32, copy=False) if array.dtype.kind == "f" else array
        self._graph.initializer.append(numpy_helper.from_array(array, f"constant_{len(self._graph.initializer)}"))
        return self._graph.initializer[-1].name


def int8_weights(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`weight`, `[outputs, inputs]`, as integers and a scale for each output.

    x86 processors without VNNI add the products of each two neighbours in 16 bits, so their sum must fit as well.
    """
    neighbours = weight[:, :-1:2] + weight[:, 1::2]
    scales = np.maximum(np.abs(weight).max(axis=1), np.abs(neighbours).max(axis=1)).clip(_SMALLEST) / 127
    return np.rint(weight / scales[:, None]).astype(np.int8), scales
