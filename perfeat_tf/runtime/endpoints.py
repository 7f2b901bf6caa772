"""Functions of Keras layers with named inputs, ready to be traced."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import keras
import tensorflow as tf

Spec = tuple[str, tuple[int | None, ...] | None]  # A dtype, and a shape or None for any.
Outputs = dict[str, Any]
PIXELS: Spec = ("uint8", (1, None, None, 3))


def floats(*shape: int | None) -> Spec:
    return "float32", shape


@dataclass(frozen=True)
class Endpoint:
    """A function that takes its inputs by name and returns a dict of named outputs.

    Attributes:
        after: An endpoint whose every output is an input of this one too.
    """

    function: Callable[..., Outputs]
    inputs: Mapping[str, Spec]
    after: "Endpoint | None" = None

    @classmethod
    def by_name(
        cls, functions: Iterable[Callable[..., Outputs]], specs: Mapping[str, Spec]
    ) -> dict[str, "Endpoint"]:
        """An endpoint for each function, with each of its parameters looked up in `specs`."""
        return {
            f.__name__: cls(f, {name: specs[name] for name in inspect.signature(f).parameters})
            for f in functions
        }

    @functools.cached_property
    def specs(self) -> list[tf.TensorSpec]:
        own = [tf.TensorSpec(shape, dtype, name) for name, (dtype, shape) in self.inputs.items()]
        return own + list(self.after.output_specs.values() if self.after else [])

    @functools.cached_property
    def output_specs(self) -> dict[str, tf.TensorSpec]:
        outputs = self.traced().get_concrete_function().structured_outputs
        return {name: tf.TensorSpec(x.shape, x.dtype, name) for name, x in outputs.items()}

    def traced(self, jit_compile: bool = False) -> Any:
        """A `tf.function` that takes the inputs in the order of `specs`."""
        names = [spec.name for spec in self.specs]

        def by_position(*values: Any) -> Outputs:
            return self.function(**dict(zip(names, values, strict=True)))

        return tf.function(by_position, self.specs, autograph=False, jit_compile=jit_compile)


def write_saved_model(model: keras.Layer, endpoints: Mapping[str, Endpoint], folder: str) -> None:
    """`model` owns the variables that the endpoints read."""
    exported = keras.export.ExportArchive()
    exported.track(model)
    for name, endpoint in endpoints.items():
        exported.add_endpoint(name, endpoint.traced(), endpoint.specs)
    exported.write_out(folder, verbose=False)
