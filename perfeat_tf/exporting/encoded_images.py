"""Encoded image bytes inside a TensorFlow graph: their size, their orientation, their pixels."""

import tensorflow as tf

_EXIF_REACH = 1 << 16


def _octets(data: tf.Tensor) -> tf.Tensor:
    """The start of a file as int64 bytes, with zeros past its end."""
    start = tf.strings.substr(data, 0, _EXIF_REACH)
    return tf.cast(tf.io.decode_raw(start, tf.uint8, fixed_length=_EXIF_REACH), tf.int64)


def _number(octets: tf.Tensor, at: tf.Tensor | int, size: int, big: tf.Tensor | bool) -> tf.Tensor:
    """The unsigned integer that starts at `at`, or at each of `at`."""
    steps = tf.range(size, dtype=tf.int64)
    places = tf.minimum(tf.cast(at, tf.int64)[..., None] + steps, _EXIF_REACH - 1)
    shifts = 8 * tf.where(big, size - 1 - steps, steps)
    return tf.reduce_sum(tf.bitwise.left_shift(tf.gather(octets, places), shifts), axis=-1)


def _starts_with(data: tf.Tensor, prefix: bytes) -> tf.Tensor:
    return tf.equal(tf.strings.substr(data, 0, len(prefix)), prefix)


def pixel_count(data: tf.Tensor) -> tf.Tensor:
    """From the header alone. It fails for anything but a JPEG or a PNG."""
    is_png = _starts_with(data, b"\x89PNG")
    known = is_png | _starts_with(data, b"\xff\xd8")
    with tf.control_dependencies([tf.debugging.Assert(known, ["an image is not a JPEG or a PNG"])]):
        sides = tf.cond(
            is_png,
            lambda: _number(_octets(data), tf.constant([16, 20]), 4, True),
            lambda: tf.io.extract_jpeg_shape(data, tf.int64)[:2],
        )
    return tf.reduce_prod(tf.cast(sides, tf.float32))


def orientation(data: tf.Tensor) -> tf.Tensor:
    """EXIF's orientation, 1 to 8. TensorFlow's decoders ignore it."""
    octets = _octets(data)
    marked = [tf.roll(octets, -n, 0) == byte for n, byte in enumerate(b"Exif\0\0")]
    found = tf.reduce_all(marked, axis=0)
    tiff = tf.argmax(tf.cast(found, tf.int32)) + 6
    big = _number(octets, tiff, 1, True) == ord("M")
    directory = tiff + _number(octets, tiff + 4, 4, big)
    entries = directory + 2 + 12 * tf.range(_number(octets, directory, 2, big))
    values = tf.where(
        _number(octets, entries, 2, big) == 0x112, _number(octets, entries + 8, 2, big), 0
    )
    value = tf.reduce_max(tf.concat([values, [1]], 0))
    return tf.where(tf.reduce_any(found) & (value <= 8), value, 1)


def decode(data: tf.Tensor) -> tf.Tensor:
    """Upright uint8 [H, W, 3]."""
    image = tf.io.decode_jpeg(data, 3, dct_method="INTEGER_ACCURATE")  # This op reads PNG too.
    turn = orientation(data) - 1
    image = tf.transpose(image, tf.where(turn >= 4, [1, 0, 2], [0, 1, 2]))
    flips = tf.gather([[0, 0], [0, 1], [1, 1], [1, 0]], turn % 4)
    return tf.ensure_shape(tf.reverse(image, tf.where(flips)[:, 0]), (None, None, 3))
