"""The SavedModel's signatures for TF Serving.

A batching server joins its callers' rows along the first axis of every input, and cuts the output
up again. So a row's result depends on that row alone. The two forms in which rows do share a style
cannot mix callers: the server refuses a scalar `strength`, and one encoded style for several rows.
"""

from collections.abc import Callable
from pathlib import Path

import tensorflow as tf

from perfeat_tf.exporting import encoded_images, warmup
from perfeat_tf.exporting.plain_convolutions import plain_convolutions
from perfeat_tf.exporting.request_checks import checked, control, style_sets
from perfeat_tf.exporting.row_steps import RowSteps
from perfeat_tf.models import StyleTransfer
from perfeat_tf.runtime.endpoints import Endpoint, Outputs, Spec, write_saved_model

SIGNATURES = (
    "serving_default",
    "stylize_encoded",
    "stylize_set",
    "encode_style",
    "apply_style",
    "paint",
    "paint_encoded",
)
_INPUTS: dict[str, Spec] = {
    "content": ("uint8", (None, None, None, 3)),
    "style": ("uint8", (None, None, None, 3)),
    "content_bytes": ("string", (None,)),
    "style_bytes": ("string", (None,)),
    "encoded_style_bytes": ("string", (None,)),
    # REST's row format gives each of these one more axis, so their ranks are free.
    "styles": ("uint8", None),
    "strength": ("float32", None),
    "boldness": ("float32", None),
    "jpeg_quality": ("int32", None),
}


def write(model: StyleTransfer, folder: Path) -> None:
    """Write a SavedModel with every one of `SIGNATURES`, and their warm-up requests."""
    with plain_convolutions(model.generator):
        signatures = _Signatures(model)
        endpoints = Endpoint.by_name([getattr(signatures, name) for name in SIGNATURES], _INPUTS)
        write_saved_model(model.generator, endpoints, str(folder))
    warmup.write(folder, endpoints, signatures.steps.pack)


def _each(function: Callable, rows: tf.Tensor, result: tf.DType) -> tf.Tensor:
    """One row at a time, so that memory does not grow with the batch."""
    rows = checked(rows, tf.shape(rows)[0] > 0, "a request must hold a content and a style")
    return tf.map_fn(function, rows, fn_output_signature=result, parallel_iterations=1)


class _Signatures:
    """REST requires every input of a signature, so the controls have signatures of their own."""

    def __init__(self, model: StyleTransfer) -> None:
        self.steps, self.boldness = RowSteps(model), float(model.boldness)

    def serving_default(self, content: tf.Tensor, style: tf.Tensor) -> Outputs:
        return self.apply_style(content, _each(self.steps.pack, style[:, None], tf.string))

    def stylize_encoded(self, content_bytes: tf.Tensor, style_bytes: tf.Tensor) -> Outputs:
        return self.paint_encoded(content_bytes, style_bytes, 1.0, self.boldness, jpeg_quality=0)

    def stylize_set(self, content: tf.Tensor, styles: tf.Tensor, strength: tf.Tensor) -> Outputs:
        sets = style_sets(styles, is_one_set=tf.rank(strength) == 0)
        return self.paint(content, _each(self.steps.pack, sets, tf.string), strength, self.boldness)

    def encode_style(self, styles: tf.Tensor) -> Outputs:
        sets = style_sets(styles, is_one_set=True)
        return {"encoded_style_bytes": _each(self.steps.pack, sets, tf.string)}

    def apply_style(self, content: tf.Tensor, encoded_style_bytes: tf.Tensor) -> Outputs:
        return self.paint(content, encoded_style_bytes, 1.0, self.boldness)

    def paint(
        self,
        content: tf.Tensor,
        encoded_style_bytes: tf.Tensor,
        strength: tf.Tensor,
        boldness: tf.Tensor,
    ) -> Outputs:
        strength = control(strength, content, 1, "strength")
        boldness = control(boldness, content, 1, "boldness")

        def work(row: tf.Tensor, style: Outputs) -> tf.Tensor:
            return self.steps.paint(content[row], style, strength[row], boldness[row])

        images = self._each_content(work, content, encoded_style_bytes, tf.uint8)
        return {"image": tf.reshape(images, tf.shape(content))}

    def paint_encoded(
        self,
        content_bytes: tf.Tensor,
        style_bytes: tf.Tensor,
        strength: tf.Tensor,
        boldness: tf.Tensor,
        jpeg_quality: tf.Tensor,
    ) -> Outputs:
        strength = control(strength, content_bytes, 1, "strength")
        boldness = control(boldness, content_bytes, 1, "boldness")
        jpeg_quality = control(jpeg_quality, content_bytes, 100, "jpeg_quality")

        def work(row: tf.Tensor, style: Outputs) -> tf.Tensor:
            photo = self.steps.read_content(content_bytes[row])
            image = self.steps.paint(photo, style, strength[row], boldness[row])
            return encoded_images.encode(image, jpeg_quality[row])

        styles = _each(self.steps.read_style, style_bytes, tf.string)
        files = self._each_content(work, content_bytes, styles, tf.string)
        return {"image_bytes": tf.reshape(files, (-1,))}

    def _each_content(
        self, work: Callable, contents: tf.Tensor, encoded_styles: tf.Tensor, result: tf.DType
    ) -> tf.Tensor:
        """Call `work` with each content's number and its style. Results are grouped by style."""
        count, style_count = tf.shape(contents)[0], tf.shape(encoded_styles)[0]
        fits = (style_count == 1) | (style_count == count)
        numbers = checked(tf.range(style_count), fits, "give one style, or one for each content")

        def with_style(number: tf.Tensor) -> tf.Tensor:
            style, share = self.steps.unpack(encoded_styles[number]), count // style_count
            return _each(lambda row: work(row, style), number * share + tf.range(share), result)

        return _each(with_style, numbers, result)
