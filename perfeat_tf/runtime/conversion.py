"""Converting endpoints to a LiteRT file."""

import tempfile
from collections.abc import Mapping
from typing import Any

import flatbuffers
import keras
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema

from perfeat_tf.runtime.endpoints import Endpoint, write_saved_model

BUFFER_ALIGNMENT = 16  # The format asks for this, so that constants can be read where they lie.


def convert(model: keras.Layer, endpoints: Mapping[str, Endpoint]) -> bytes:
    """A float32 file of builtin ops, with a signature for each endpoint, in their order."""
    return packed(convert_unpacked(model, endpoints))


def convert_unpacked(model: keras.Layer, endpoints: Mapping[str, Endpoint]) -> Any:
    """That file as objects of the schema, which can be changed before they are `packed`."""
    with tempfile.TemporaryDirectory() as folder:
        write_saved_model(model, endpoints, folder)
        converter = tf.lite.TFLiteConverter.from_saved_model(folder, list(endpoints))
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS]
        converted = unpacked(converter.convert())
    for graph in converted.subgraphs:
        for number, tensor in enumerate(graph.tensors):
            tensor.quantization = None
            if number not in (*graph.inputs, *graph.outputs):
                tensor.name = b""  # Fused ops have names of several hundred bytes.
    _order_signatures(converted, list(endpoints))
    return converted


def _order_signatures(model: Any, names: list[str]) -> None:
    """The converter sorts them by name. Runtimes run the first signature, or graph, by default."""
    places = sorted(signature.subgraphIndex for signature in model.signatureDefs)
    model.signatureDefs.sort(key=lambda signature: names.index(signature.signatureKey.decode()))
    graphs = list(model.subgraphs)
    for place, signature in zip(places, model.signatureDefs, strict=True):
        model.subgraphs[place], signature.subgraphIndex = graphs[signature.subgraphIndex], place


class _AlignedBuffer(schema.BufferT):
    def Pack(self, builder: flatbuffers.Builder) -> int:
        if self.data is not None:
            builder.Prep(BUFFER_ALIGNMENT, len(self.data))
        return super().Pack(builder)


def unpacked(blob: bytes) -> Any:
    return schema.ModelT.InitFromPackedBuf(blob, 0)


def packed(model: Any) -> bytes:
    for number, buffer in enumerate(model.buffers):
        model.buffers[number] = _AlignedBuffer()
        model.buffers[number].data = buffer.data
    builder = flatbuffers.Builder(1 << 20)
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())
