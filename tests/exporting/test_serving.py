"""The SavedModel behind a stand-in for TF Serving, against the pictures of the `Stylizer`."""

import base64
import io
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.request import urlopen

import grpc
import numpy as np
import pytest
from PIL import Image

from export import grpc_client, rest_client
from perfeat_tf.exporting import saved_model
from perfeat_tf.models import StyleTransfer
from tests.helpers import gap, picture
from tests.io.builders import encoded
from tests.io.test_images import png
from tests.pictures import assert_painted_alike

PHOTOS = np.stack([picture(name, 96, 70) for name in ("coffee", "astronaut")])
PAINTINGS = np.stack([picture(name, 144, 128) for name in ("harvest", "cafe-terrace")])
BATCHING_CONFIG = Path(rest_client.__file__).with_name("batching.config")
# Serving turns oneDNN on. This holds it to the instructions of a processor without AVX-512.
ONEDNN = {"TF_ENABLE_ONEDNN_OPTS": "1", "ONEDNN_MAX_CPU_ISA": "AVX2", "ONEDNN_VERBOSE": "1"}


class Refusal(Exception):
    pass


@pytest.fixture(scope="module")
def server(generator, tmp_path_factory):
    folder = tmp_path_factory.mktemp("serving")
    saved_model.write(StyleTransfer(generator, "quick"), folder / "1")
    reading, writing = os.pipe()
    script = Path(__file__).with_name("session_server.py")
    command = [sys.executable, script, folder / "1", BATCHING_CONFIG, str(writing)]
    options = {"stdin": subprocess.PIPE, "env": os.environ | ONEDNN, "pass_fds": [writing]}
    with (folder / "log").open("w") as log, subprocess.Popen(command, stdout=log, **options):
        os.close(writing)
        with open(reading) as ports:
            rest, rpc = (f"127.0.0.1:{port}" for port in ports.readline().split())
        yield SimpleNamespace(rest=f"http://{rest}", grpc=rpc, log=folder / "log")


@pytest.fixture(scope="module")
def rows(server):
    """Two callers' values for each input, which differ in every way that they can."""
    styles = grpc_client.predict(server.grpc, "encode_style", styles=PAINTINGS[:, None])
    return {
        "content": PHOTOS,
        "style": PAINTINGS,
        "styles": PAINTINGS[:, None],
        "content_bytes": files(PHOTOS),
        "style_bytes": files(PAINTINGS),
        "encoded_style_bytes": styles["encoded_style_bytes"],
        "strength": np.float32([0.5, 1]),
        "boldness": np.float32([0.1, 0.9]),
        "jpeg_quality": np.int32([0, 0]),
    }


@pytest.fixture(scope="module")
def paint(stylizer):
    def paint(photo, paintings, **controls):
        return stylizer.stylize(photo, list(paintings), quality="quick", **controls)

    return paint


def files(pictures):
    return np.array([encoded(pixels, "PNG") for pixels in pictures], object)


def as_json(value):
    return {"b64": base64.b64encode(value).decode()} if isinstance(value, bytes) else value.tolist()


def from_json(value):
    return base64.b64decode(value["b64"]) if set(value) == {"b64"} else value


def post(server, signature, inputs, model="perfeat", by_rows=True):
    """The reply's rows: pixels, or bytes."""
    if by_rows:
        instances = zip(*inputs.values(), strict=True)
        body = {"instances": [dict(zip(inputs, row, strict=True)) for row in instances]}
    else:
        body = {"inputs": inputs}
    text = json.dumps({"signature_name": signature, **body}, default=as_json)
    try:
        with urlopen(f"{server.rest}/v1/models/{model}:predict", text.encode()) as response:
            return json.load(response, object_hook=from_json)[
                "predictions" if by_rows else "outputs"
            ]
    except HTTPError as error:
        raise Refusal(json.load(error)["error"]) from None


def from_two_callers(server, signature, inputs):
    """Each caller sends one row, and the server joins them. Returns a future for each."""
    requests = [{name: x[n : n + 1] for name, x in inputs.items()} for n in range(2)]
    with ThreadPoolExecutor(2) as callers:
        return [callers.submit(post, server, signature, x, "paired") for x in requests]


def pixels_of(row):
    return np.asarray(Image.open(io.BytesIO(row))) if isinstance(row, bytes) else np.uint8(row)


PAINTING_SIGNATURES = {
    "serving_default": ["content", "style"],
    "stylize_encoded": ["content_bytes", "style_bytes"],
    "stylize_set": ["content", "styles", "strength"],
    "apply_style": ["content", "encoded_style_bytes"],
    "paint": ["content", "encoded_style_bytes", "strength", "boldness"],
    "paint_encoded": ["content_bytes", "style_bytes", "strength", "boldness", "jpeg_quality"],
}


@pytest.mark.parametrize(("signature", "names"), PAINTING_SIGNATURES.items())
def test_rows_columns_and_batching_give_each_caller_their_own(
    server, rows, paint, signature, names
):
    inputs = {name: rows[name] for name in names}
    by_rows = post(server, signature, inputs)
    for n, made in enumerate(by_rows):
        controls = {name: float(inputs[name][n]) for name in {"strength", "boldness"} & {*names}}
        assert_painted_alike(pixels_of(made), paint(PHOTOS[n], PAINTINGS[n : n + 1], **controls))
    assert post(server, signature, inputs, by_rows=False) == by_rows
    assert [reply.result()[0] for reply in from_two_callers(server, signature, inputs)] == by_rows


def test_sets_are_encoded_in_both_formats_and_in_batches(server, paint):
    sets = np.stack([PAINTINGS, 255 - PAINTINGS])
    by_rows = post(server, "encode_style", {"styles": sets})
    assert post(server, "encode_style", {"styles": sets}, by_rows=False) == by_rows
    replies = from_two_callers(server, "encode_style", {"styles": sets})
    assert [reply.result()[0] for reply in replies] == by_rows
    inputs = {"content": PHOTOS, "encoded_style_bytes": by_rows}
    for n, made in enumerate(post(server, "apply_style", inputs, "batched")):
        assert_painted_alike(made, paint(PHOTOS[n], sets[n]))


def test_two_callers_paintings_never_become_one_style(server, paint):
    for reply in from_two_callers(server, "encode_style", {"styles": PAINTINGS}):
        with pytest.raises(Refusal, match="0th dimension"):
            reply.result()
    inputs = {"content": PHOTOS, "styles": PAINTINGS, "strength": np.float32([1, 1])}
    for n, reply in enumerate(from_two_callers(server, "stylize_set", inputs)):
        assert_painted_alike(reply.result()[0], paint(PHOTOS[n], PAINTINGS[n : n + 1]))


def test_one_style_or_one_set_for_many_contents(server, paint):
    def predict(signature, **inputs):
        return grpc_client.predict(server.grpc, signature, **inputs)

    style = predict("encode_style", styles=PAINTINGS[::-1])
    assert style["encoded_style_bytes"].shape == (1,)
    one = predict("serving_default", content=PHOTOS, style=PAINTINGS[:1])["image"]
    whole = predict("apply_style", content=PHOTOS, **style)["image"]
    half = predict("stylize_set", content=PHOTOS, styles=PAINTINGS, strength=np.float32(0.5))
    for n, photo in enumerate(PHOTOS):
        assert_painted_alike(one[n], paint(photo, PAINTINGS[:1]))
        assert_painted_alike(whole[n], paint(photo, PAINTINGS))
        assert gap(half["image"][n], (whole[n] + photo.astype(float)) / 2) < 0.6


def test_files_of_different_sizes_share_a_batch_and_take_encoded_styles(server, rows, paint):
    photos = [PHOTOS[0], PHOTOS[1, :33, :50]]
    inputs = {"content_bytes": files(photos), "style_bytes": rows["encoded_style_bytes"]}
    for n, reply in enumerate(from_two_callers(server, "stylize_encoded", inputs)):
        assert_painted_alike(pixels_of(reply.result()[0]), paint(photos[n], PAINTINGS[n : n + 1]))


def test_the_clients_take_a_phone_jpeg(server, paint, photo, tmp_path):
    exif = Image.Exif()
    exif[0x112] = 6
    Image.fromarray(np.rot90(photo)).save(tmp_path / "phone.jpg", exif=exif)
    Image.fromarray(PAINTINGS[0]).save(tmp_path / "style.png")
    inputs = [str(tmp_path / name) for name in ("phone.jpg", "style.png")]
    for name in ("rest.png", "rest.jpg"):
        rest_client.main([*inputs, str(tmp_path / name), "--server", server.rest, "--boldness=1"])
    grpc_client.main([*inputs, str(tmp_path / "grpc.png"), "--server", server.grpc])
    exact, small = Image.open(tmp_path / "rest.png"), Image.open(tmp_path / "rest.jpg")
    assert_painted_alike(exact, paint(inputs[0], inputs[1:], boldness=1))
    assert_painted_alike(Image.open(tmp_path / "grpc.png"), paint(inputs[0], inputs[1:]))
    assert (exact.format, small.format) == ("PNG", "JPEG") and gap(small, exact) < 7
    assert (tmp_path / "rest.jpg").stat().st_size < (tmp_path / "rest.png").stat().st_size / 3
    with pytest.raises(SystemExit, match="boldness must be from 0 to 1"):
        rest_client.main(
            [*inputs, str(tmp_path / "o.png"), "--server", server.rest, "--boldness=2"]
        )


@pytest.mark.parametrize(
    ("signature", "name", "value", "message"),
    [
        ("stylize_encoded", "content_bytes", [png(20000, 20000, 8, b"")] * 2, "content must have"),
        ("stylize_encoded", "style_bytes", [png(20000, 20000, 8, b"")], "style must have"),
        ("stylize_encoded", "style_bytes", [b"x"], "not a JPEG or a PNG"),
        ("serving_default", "content", np.zeros((2, 1, 300_000, 3)), "content must have"),
        ("serving_default", "content", np.zeros((2, 0, 9, 3)), "content must have"),
        ("serving_default", "content", PHOTOS[:1], "one style, or one for each content"),
        ("serving_default", "style", PAINTINGS[:0], "must hold a content and a style"),
        ("stylize_set", "styles", PAINTINGS[0], "styles must be"),
        ("stylize_set", "styles", PAINTINGS[:0], "at least one image"),
        ("stylize_set", "strength", 1.5, "strength must be from 0 to 1"),
        ("apply_style", "encoded_style_bytes", [b"perfeat-style 0123"], "does not come from this"),
        ("paint", "boldness", np.nan, "boldness must be from 0 to 1"),
        ("paint", "boldness", [0, 0, 0], "one boldness, or one for each"),
        ("paint_encoded", "jpeg_quality", 101, "jpeg_quality must be from 0 to 100"),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_bad_requests_get_errors(server, rows, signature, name, value, message):
    inputs = {key: rows[key] for key in PAINTING_SIGNATURES[signature]}
    inputs[name] = np.array(value, rows[name].dtype)
    with pytest.raises(grpc.RpcError, match=message):
        grpc_client.predict(server.grpc, signature, **inputs)


def test_no_convolution_takes_onednns_reference_path(server):
    lines = [line.split(",") for line in server.log.read_text().splitlines()]
    kinds = {line[line.index("convolution") + 1] for line in lines if "convolution" in line}
    if not kinds:
        pytest.skip("this build of TensorFlow has no oneDNN")
    assert not [kind for kind in kinds if kind.startswith("ref")]
    # Ops of one shape share the path of whichever ran first, so a slow one can hide.
    assert set(re.findall(r"constant kernel: (True|False)", server.log.read_text())) == {"True"}
