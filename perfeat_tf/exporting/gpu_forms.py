"""Rewrites a fixed-size LiteRT file in the forms of its ops that the GPU delegate accepts.

The delegate takes one unbroken run of ops, so a single refused op leaves much of a graph on the
CPU. It refuses scalars, five axes, slices that drop an axis, indices with several axes, and matrix
products that broadcast. Here tensors get four axes instead, and no value changes.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from perfeat_tf.exporting.graph_builder import GraphBuilder, Op, Shape, shape_of

AXES = 4
# WebGPU starts at most 65,535 groups of threads along an axis, and past that computes nothing. With
# many channels, a group covers only four places along the width.
MOST_WIDTH = 4 * 65535
CHANNEL_BLOCK = 4
_ELEMENTWISE = (
    "ABS ADD CAST CEIL DIV EXP FLOOR FLOOR_DIV FLOOR_MOD GREATER GREATER_EQUAL LESS LOG LOGICAL_AND"
    " MAXIMUM MINIMUM MUL NEG POW RELU RSQRT SELECT SELECT_V2 SOFTMAX SQRT SQUARE"
    " SQUARED_DIFFERENCE SUB TANH"
)
_INDEX_TYPES: dict[int, Any] = {
    schema.TensorType.INT32: np.int32,
    schema.TensorType.INT64: np.int64,
}


def rewrite_for_gpu(model: Any) -> None:
    """Change an unpacked file in place. Its signatures keep their values. Shapes must be fixed.

    A very long table gets another shape, alike as one signature's output and another's input.
    """
    for signature in model.signatureDefs:
        _Rewriter(model, model.subgraphs[signature.subgraphIndex]).rewrite(signature)


def _lifted(values: Any, filler: Any = 1) -> tuple[Any, ...]:
    """A shape, or any list with an entry for each axis, for four axes. A fifth must have size 1."""
    return (*[filler] * (AXES - len(values)), *values[-AXES:])


def _is_long_table(shape: Shape) -> bool:
    *outer, rows, channels = _lifted(shape)
    return outer == [1, 1] and rows > MOST_WIDTH and channels % CHANNEL_BLOCK == 0


def _narrowed(shape: Shape) -> Shape:
    """A long table with one block of channels, for which a group of threads covers more rows."""
    if not _is_long_table(shape):
        return shape
    return shape[-2], shape[-1] // CHANNEL_BLOCK, 1, CHANNEL_BLOCK


class _Rewriter:
    """Each op's method takes the old op, and returns the new tensors that hold its outputs.

    A new tensor has the old one's values in their order, but may have any shape.
    """

    def __init__(self, model: Any, graph: Any) -> None:
        self.model, self.graph, self.new = model, graph, GraphBuilder(model)
        self.holders: dict[int, int] = {}
        self.methods: dict[int, Callable[[Any], list[int]]] = {
            **{getattr(Op, name): self._elementwise for name in _ELEMENTWISE.split()},
            **dict.fromkeys((Op.SUM, Op.MEAN, Op.REDUCE_MAX), self._reduction),
            **dict.fromkeys((Op.PAD, Op.PADV2), self._pad),
            Op.RESHAPE: lambda op: [self._holder(op.inputs[0])],
            Op.CONCATENATION: self._concatenation,
            Op.PACK: self._pack,
            Op.STRIDED_SLICE: self._slice,
            Op.TRANSPOSE: self._transpose,
            Op.TOPK_V2: self._top_k,
            Op.GATHER: self._gather,
            Op.BATCH_MATMUL: self._product,
        }

    def rewrite(self, signature: Any) -> None:
        graph = self.graph
        for number in graph.inputs:
            shape = _narrowed(self._shape(number))
            self.holders[number] = self.new.tensor(graph.tensors[number].type, shape)
        ends = dict(self.holders)
        for op in graph.operators:
            shapes = [self._shape(number) for number in (*op.inputs, *op.outputs) if number >= 0]
            fits = all(math.prod(shape[:-AXES]) == 1 for shape in shapes)
            method = self.methods.get(self._kind(op), self._unchanged) if fits else self._unchanged
            self.holders.update(zip(op.outputs, method(op), strict=True))
        for number in graph.outputs:
            shape = _narrowed(self._shape(number))
            inputs = [self._holder(number), self.new.integers(shape)]
            ends[number] = self.new.result(Op.RESHAPE, inputs, shape)
        for old, new in ends.items():
            self.new.tensors[new].name = graph.tensors[old].name
        for entry in (*signature.inputs, *signature.outputs):
            entry.tensorIndex = ends[entry.tensorIndex]
        graph.inputs = [ends[number] for number in graph.inputs]
        graph.outputs = [ends[number] for number in graph.outputs]
        graph.tensors, graph.operators = self.new.tensors, self.new.operators

    def _kind(self, op: Any) -> int:
        return self.model.operatorCodes[op.opcodeIndex].builtinCode

    def _shape(self, number: int) -> Shape:
        return shape_of(self.graph.tensors[number])

    def _data(self, number: int) -> Any:
        return self.model.buffers[self.graph.tensors[number].buffer].data

    def _integers(self, number: int) -> np.ndarray:
        dtype = _INDEX_TYPES[self.graph.tensors[number].type]
        return np.frombuffer(self._data(number), dtype).reshape(self._shape(number))

    def _holder(self, number: int) -> int:
        if number not in self.holders:  # A constant.
            old = self.graph.tensors[number]
            self.holders[number] = self.new.tensor(old.type, shape_of(old), old.buffer)
        return self.holders[number]

    def _input(self, number: int, shape: Shape | None = None) -> int:
        """An old tensor in this shape, or else with four axes."""
        shape = _lifted(self._shape(number)) if shape is None else shape
        return self.new.view(self._holder(number), shape)

    def _axis(self, axis: int, of: int) -> int:
        """An axis of an old tensor, once that has four."""
        rank = len(self._shape(of))
        return axis % rank + AXES - rank

    def _again(self, op: Any, inputs: list[int], form: Callable = _lifted) -> list[int]:
        """The same op and options on new inputs. `form` changes its outputs' shapes."""
        olds = [self.graph.tensors[number] for number in op.outputs]
        outputs = [self.new.tensor(old.type, form(shape_of(old))) for old in olds]
        self.new.add(self._kind(op), inputs, outputs, op.builtinOptions)
        return outputs

    def _unchanged(self, op: Any) -> list[int]:
        inputs = [self._input(n, self._shape(n)) if n >= 0 else n for n in op.inputs]
        return self._again(op, inputs, form=tuple)

    def _elementwise(self, op: Any) -> list[int]:
        return self._again(op, [self._input(number) for number in op.inputs])

    def _reduction(self, op: Any) -> list[int]:
        source = op.inputs[0]
        axes = [self._axis(axis, source) for axis in self._integers(op.inputs[1]).ravel()]
        sides = enumerate(_lifted(self._shape(source)))
        shape = tuple(1 if axis in axes else side for axis, side in sides)
        inputs = [self._input(source), self.new.integers([axis for axis in axes if axis >= 0])]
        return [self.new.result(self._kind(op), inputs, shape, schema.ReducerOptionsT(True))]

    def _pad(self, op: Any) -> list[int]:
        margins = self.new.integers(_lifted(self._integers(op.inputs[1]), (0, 0)))
        filler = [self._holder(number) for number in op.inputs[2:]]
        return self._again(op, [self._input(op.inputs[0]), margins, *filler])

    def _concatenation(self, op: Any) -> list[int]:
        op.builtinOptions.axis = self._axis(op.builtinOptions.axis, op.outputs[0])
        return self._elementwise(op)

    def _pack(self, op: Any) -> list[int]:
        shape = _lifted(self._shape(op.outputs[0]))
        axis = self._axis(op.builtinOptions.axis, op.outputs[0])
        parts = [self._input(n, (*shape[:axis], 1, *shape[axis + 1 :])) for n in op.inputs]
        return [self.new.result(Op.CONCATENATION, parts, shape, schema.ConcatenationOptionsT(axis))]

    def _slice(self, op: Any) -> list[int]:
        options, source = op.builtinOptions, op.inputs[0]
        bounds = np.stack([self._integers(number) for number in op.inputs[1:]], axis=1)
        if options.ellipsisMask or options.newAxisMask or len(bounds) != len(self._shape(source)):
            return self._unchanged(op)
        kept = []
        for axis, (start, end, step) in enumerate(bounds.tolist()):
            places, bit = range(self._shape(source)[axis]), 1 << axis
            start = None if options.beginMask & bit else start
            end = None if options.endMask & bit else end
            kept.append(
                places[start:][:1] if options.shrinkAxisMask & bit else places[start:end:step]
            )
        if any(places.step < 0 for places in kept):
            return self._unchanged(op)
        ranges = _lifted(kept, range(1))
        shape = tuple(len(places) for places in ranges)
        if shape == _lifted(self._shape(source)):
            return [self._holder(source)]
        limits = np.transpose([(places.start, places.stop, places.step) for places in ranges])
        inputs = [self._input(source), *map(self.new.integers, limits)]
        return [self.new.result(Op.STRIDED_SLICE, inputs, shape, schema.StridedSliceOptionsT())]

    def _transpose(self, op: Any) -> list[int]:
        order = [self._axis(axis, op.inputs[0]) for axis in self._integers(op.inputs[1])]
        order = [*range(AXES - len(order)), *order]
        return self._again(op, [self._input(op.inputs[0]), self.new.integers(order)])

    def _top_k(self, op: Any) -> list[int]:
        return self._again(op, [self._input(op.inputs[0]), self._holder(op.inputs[1])])

    def _gather(self, op: Any) -> list[int]:
        (table, index), shape = op.inputs, self._shape(op.inputs[0])
        if op.builtinOptions.batchDims:
            return self._unchanged(op)
        axis, count = op.builtinOptions.axis % len(shape), math.prod(self._shape(index))
        before, after = math.prod(shape[:axis]), math.prod(shape[axis + 1 :])
        if self._data(index) is None:
            rows = self._input(index, (count,))
        else:
            rows = self.new.integers(self._integers(index).ravel())
        flat = (1, before, shape[axis], after)
        form, axis = _narrowed(flat), 0 if _is_long_table(flat) else 2
        gathered = (*form[:axis], count, *form[axis + 1 :])
        inputs = [self._input(table, form), rows]
        return [self.new.result(Op.GATHER, inputs, gathered, schema.GatherOptionsT(axis))]

    def _product(self, op: Any) -> list[int]:
        left, right = (_lifted(self._shape(number)) for number in op.inputs)
        if op.builtinOptions.adjX or left[:2] == right[:2]:
            return self._elementwise(op)
        if right[:2] == (1, 1):  # One matrix for all rows.
            rows = (1, 1, math.prod(left[:3]))
            inputs = [self._input(op.inputs[0], (*rows, left[3])), self._input(op.inputs[1])]
            return self._again(op, inputs, form=lambda shape: (*rows, shape[-1]))
        if left[:2] == (1, 1) and right[0] == 1:  # The same rows for every matrix.
            copies, options = (
                [self._input(op.inputs[0])] * right[1],
                schema.ConcatenationOptionsT(1),
            )
            rows_for_each = self.new.result(Op.CONCATENATION, copies, right[:2] + left[2:], options)
            return self._again(op, [rows_for_each, self._input(op.inputs[1])])
        return self._elementwise(op)
