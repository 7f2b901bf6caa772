"""Runs the stages in LiteRT, without importing TensorFlow."""

import threading
import zlib
from typing import Any

import numpy as np

from perfeat_tf.io import archive
from perfeat_tf.presets.bundle import WEIGHTLESS_GRAPHS
from perfeat_tf.presets.network import Network
from perfeat_tf.runtime.graph_files import NetworkGraph
from perfeat_tf.runtime.processor import core_count

# These run once for a style, and their working memory is large, so it is given back.
_NOT_KEPT = ("fit", "tables_")


def open_interpreter(blob: bytes, threads: int | None = None) -> Any:
    """LiteRT's interpreter for a file. By default it has a thread for each core."""
    # Imported here so that a machine which only trains, on JAX, needs no LiteRT.
    from ai_edge_litert.interpreter import Interpreter

    return Interpreter(model_content=blob, num_threads=threads or core_count())


class _SingleStage:
    """Like a signature runner, but a read-only input that is given again is not copied again."""

    def __init__(self, blob: bytes) -> None:
        self.interpreter = open_interpreter(blob)
        runner = self.interpreter.get_signature_runner()
        self.inputs = {name: x["index"] for name, x in runner.get_input_details().items()}
        self.outputs = {name: x["index"] for name, x in runner.get_output_details().items()}
        self.shapes: dict[str, tuple[int, ...]] = {}
        self.held: archive.Arrays = {}

    def __call__(self, **inputs: np.ndarray) -> archive.Arrays:
        shapes = {name: inputs[name].shape for name in self.inputs}
        if shapes != self.shapes:
            self.shapes, self.held = {}, {}
            for name, index in self.inputs.items():
                self.interpreter.resize_tensor_input(index, shapes[name])
            self.interpreter.allocate_tensors()
            self.shapes = shapes
        held, self.held = self.held, {}
        for name, index in self.inputs.items():
            if held.get(name) is not inputs[name]:
                self.interpreter.set_tensor(index, inputs[name])
        self.interpreter.invoke()
        self.held = {
            name: x for name, x in inputs.items() if x.base is None and not x.flags.writeable
        }
        return {name: self.interpreter.get_tensor(index) for name, index in self.outputs.items()}


class LiteRuntime:
    """Call it with a stage's name and inputs. Calls from several threads take turns."""

    def __init__(self, graph: NetworkGraph) -> None:
        self.network = Network(**graph.header["network"])
        self.fingerprint = graph.header["fingerprint"]
        self._graph, self._weightless = graph, archive.read(WEIGHTLESS_GRAPHS, "graphs")[1]
        self._open: dict[str, Any] = {}
        self._lock = threading.Lock()

    def __call__(self, stage: str, **inputs: Any) -> archive.Arrays:
        with self._lock:
            if stage not in self._open:
                self._open |= self._opened(stage)
            run = self._open.pop(stage) if stage.startswith(_NOT_KEPT) else self._open[stage]
            return run(**{name: np.asarray(value) for name, value in inputs.items()})

    def _opened(self, stage: str) -> dict[str, Any]:
        if stage in self._weightless:
            return {stage: _SingleStage(zlib.decompress(self._weightless[stage].tobytes()))}
        network = open_interpreter(self._graph.blob)
        return {name: network.get_signature_runner(name) for name in network.get_signature_list()}

    def release_memory(self) -> None:
        """Give back every stage's working memory. The next call takes it again."""
        with self._lock:
            self._open.clear()
