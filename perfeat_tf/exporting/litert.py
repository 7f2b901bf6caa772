"""Converting functions of Keras layers to a LiteRT file, and quantizing its weights."""

import inspect
import tempfile
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import flatbuffers
import keras
import numpy as np
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema

Op = schema.BuiltinOperator
Spec = tuple[str, tuple[int | None, ...]]  # dtype, shape


class Endpoint(NamedTuple):
    """A function with its inputs by name. It returns a dict of named outputs."""

    function: Callable[..., dict[str, Any]]
    inputs: Mapping[str, Spec]

    @classmethod
    def of(cls, function: Callable[..., dict[str, Any]], specs: Mapping[str, Spec]) -> "Endpoint":
        """Look up each of the function's parameters in `specs`."""
        return cls(function, {name: specs[name] for name in inspect.signature(function).parameters})

    @property
    def specs(self) -> list[tf.TensorSpec]:
        return [tf.TensorSpec(shape, dtype, name) for name, (dtype, shape) in self.inputs.items()]

    def traced(self, jit_compile: bool = False) -> Any:
        return tf.function(self.function, self.specs, autograph=False, jit_compile=jit_compile)


def write_saved_model(model: keras.Model, endpoints: Mapping[str, Endpoint], folder: str) -> None:
    exported = keras.export.ExportArchive()
    exported.track(model)
    for name, endpoint in endpoints.items():
        exported.add_endpoint(name, endpoint.traced(), endpoint.specs)
    exported.write_out(folder, verbose=False)


def convert(model: keras.Model, endpoints: Mapping[str, Endpoint]) -> bytes:
    """A float32 file of builtin ops, with one signature for each endpoint."""
    with tempfile.TemporaryDirectory() as folder:
        write_saved_model(model, endpoints, folder)
        converter = tf.lite.TFLiteConverter.from_saved_model(folder, list(endpoints))
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS]
        return bytes(converter.convert())


def _gains_from_int8(shape: list[int]) -> bool:
    """Whether to quantize a kernel [out, in] or [out, height, width, in].

    Rounding in the layers that read pixels or write the content code makes positions change
    peers, which costs far more accuracy than those small layers cost time.
    """
    return shape[-1] >= 32 and (shape[0] >= 32 if len(shape) == 2 else shape[1] > 1)


def quantize(blob: bytes, wanted: Callable[[list[int]], bool] = _gains_from_int8) -> bytes:
    """Store kernels as int8 by channel. LiteRT then quantizes their inputs as it runs."""
    model = schema.ModelT.InitFromPackedBuf(blob, 0)
    scales: dict[int, np.ndarray] = {}
    for graph in model.subgraphs:
        for op in graph.operators:
            code = model.operatorCodes[op.opcodeIndex]
            if code.builtinCode not in (Op.CONV_2D, Op.FULLY_CONNECTED):
                continue
            kernel = graph.tensors[op.inputs[1]]
            buffer = model.buffers[kernel.buffer]
            if buffer.data is None or not wanted(list(kernel.shape)):
                continue
            if kernel.buffer not in scales:  # Signatures share their buffers.
                rows = np.frombuffer(buffer.data, np.float32).reshape(kernel.shape[0], -1)
                scale = np.maximum(np.abs(rows).max(axis=1), 1e-8) / 127
                buffer.data = np.rint(rows / scale[:, None]).astype(np.int8).view(np.uint8).ravel()
                scales[kernel.buffer] = scale
            kernel.type = schema.TensorType.INT8
            kernel.quantization = schema.QuantizationParametersT()
            kernel.quantization.scale = scales[kernel.buffer]
            kernel.quantization.zeroPoint = np.zeros(kernel.shape[0], np.int64)
            # The versions of these ops that take a scale for each channel.
            code.version = max(code.version, 5 if code.builtinCode == Op.CONV_2D else 12)
    for graph in model.subgraphs:
        for tensor in graph.tensors:
            tensor.name = tensor.name[:48]  # Fused ops have names of several hundred bytes.
    builder = flatbuffers.Builder(len(blob))
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())
