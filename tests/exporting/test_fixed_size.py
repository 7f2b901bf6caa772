"""A fixed-size file: in float16, on LiteRT's WebGPU delegate, and in Chromium."""

import functools
import io
import os
import shutil
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter
from PIL import Image

from export import litert_client
from perfeat_tf.exporting import tflite
from perfeat_tf.exporting.gpu_forms import rewrite_for_gpu
from perfeat_tf.models import StyleTransfer
from perfeat_tf.runtime import conversion
from perfeat_tf.runtime.endpoints import Endpoint
from tests.exporting import litert_files
from tests.helpers import picture, python
from tests.pictures import assert_painted_alike, assert_same_but_for_strokes

HEIGHT, WIDTH = 100, 150
PHOTO = np.asarray(picture("coffee", WIDTH, HEIGHT))
PAINTING = np.asarray(picture("harvest", 512, 512))
GREY = np.asarray(picture("cafe-terrace", 512, 512).convert("L"))[..., None]
BLOCKS = 255 * np.random.default_rng(0).integers(2, size=(32, 32, 3), dtype=np.uint8)
BLOCKS = BLOCKS.repeat(16, axis=0).repeat(16, axis=1)
PAIRS = {
    "ordinary": (PHOTO, PAINTING),
    "two colours": (PHOTO, np.uint8(GREY * [1, 0.3, 0.1])),
    "blank": (np.full_like(PHOTO, 255), np.zeros_like(PAINTING)),
    "garish": (BLOCKS[:HEIGHT, :WIDTH], BLOCKS),
}
PAGE = Path(litert_client.__file__).with_name("browser")
CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
SWIFTSHADER = Path("/usr/lib/chromium/vk_swiftshader_icd.json")


@pytest.fixture(scope="module")
def blob(generator):
    return tflite.convert(StyleTransfer(generator, "quick"), (HEIGHT, WIDTH))


@pytest.fixture(scope="module")
def signature(blob):
    return Interpreter(model_content=blob).get_signature_runner


@pytest.fixture(scope="module")
def stylize_alone(blob):
    return litert_files.only(blob, "stylize")


def test_it_paints_as_the_command_does_and_refuses_other_sizes(signature, stylizer):
    run = signature("stylize")
    made = run(content=PHOTO[None], style=PAINTING[None])["image"][0]
    assert_painted_alike(made, stylizer.stylize(PHOTO, PAINTING, quality="quick"))
    for other in (PHOTO[:64], PHOTO.swapaxes(0, 1), np.tile(PHOTO, (2, 2, 1))):
        with pytest.raises((RuntimeError, ValueError)):
            run(content=other[None], style=PAINTING[None])


def test_no_op_depends_on_a_size(blob):
    assert not litert_files.op_versions(blob).keys() & {"WHILE", "SHAPE", "RANGE", "CUSTOM"}


@pytest.mark.parametrize(("photo", "painting"), PAIRS.values(), ids=PAIRS)
def test_every_float_fits_float16(stylize_alone, photo, painting):
    inputs = {"content": photo[None], "style": painting[None]}
    for op, floats, outputs in litert_files.float_tensors(stylize_alone, **inputs):
        for tensor in (*floats, *(x for x in outputs if x.dtype == np.float32)):
            assert np.abs(tensor).max() <= np.finfo(np.float16).max, op
        if op == "CAST" and floats and outputs[0].dtype == np.int32:
            assert np.abs(floats[0]).max() <= 2048  # Past this, float16 skips whole numbers.


def test_rounding_every_tensor_to_float16_changes_only_strokes(stylize_alone, signature):
    halved = litert_files.plain_interpreter(litert_files.in_float16(stylize_alone))
    for name in ("ordinary", "two colours", "blank"):
        inputs = {"content": PAIRS[name][0][None], "style": PAIRS[name][1][None]}
        made = halved.get_signature_runner()(**inputs)["image"][0]
        assert_same_but_for_strokes(made, signature("stylize")(**inputs)["image"][0])


def test_the_best_brushwork_fits_float16_too(generator):
    """Its file takes long to convert, so this reads the tensors of the Keras model."""
    graph, model = tf.Graph(), StyleTransfer(generator, "best")
    weights = [(weight, weight.numpy()) for weight in generator.weights]
    with graph.as_default(), keras.StatelessScope(weights):
        shapes = (1, 64, 64, 3), (1, 128, 128, 3)
        inputs = [tf.compat.v1.placeholder(tf.uint8, shape) for shape in shapes]
        model(tuple(inputs))
        floats = [x for op in graph.get_operations() for x in op.outputs if x.dtype == tf.float32]
    config = tf.compat.v1.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = -1
    with tf.compat.v1.Session(graph=graph, config=config) as session:
        for photo, painting in PAIRS.values():
            pair = photo[None, :64, :64], painting[None, ::4, ::4]
            values = session.run(floats, dict(zip(inputs, pair, strict=True)))
            for tensor, value in zip(floats, values, strict=True):
                assert np.abs(value).max() <= np.finfo(np.float16).max, tensor.name


@pytest.fixture
def on_gpu(tmp_path):
    """Runs a file of one signature on the WebGPU delegate, which must take every op."""
    if not SWIFTSHADER.exists():
        pytest.skip("needs Chromium's software Vulkan driver")

    def run(blob, **inputs):
        (tmp_path / "model.tflite").write_bytes(blob)
        np.savez(tmp_path / "inputs.npz", **inputs)
        script = Path(__file__).with_name("on_webgpu.py")
        # Chromium's folder also holds a Vulkan loader, which the system may lack.
        driver = {"VK_ICD_FILENAMES": str(SWIFTSHADER), "LD_LIBRARY_PATH": str(SWIFTSHADER.parent)}
        done = python(script, tmp_path, env=os.environ | driver)
        assert done.returncode == 0, done.stderr
        with np.load(tmp_path / "outputs.npz") as outputs:
            assert outputs["all_on_gpu"], done.stderr
            return outputs["image"]

    return run


def test_the_gpu_delegate_takes_every_op_and_paints_the_same(on_gpu, blob, signature):
    inputs = {"content": PHOTO[None], **signature("encode_style")(style=PAINTING[None])}
    made = on_gpu(litert_files.only(blob, "apply_style"), **inputs)
    assert_painted_alike(made, signature("apply_style")(**inputs)["image"])


def test_the_gpu_delegate_reads_a_table_as_long_as_the_best_brushworks(on_gpu, generator):
    sheets = np.random.default_rng(0).integers(256, size=(4, 256, 256, 32), dtype=np.uint8)
    index = np.int32([[0, 70_000], [262_143, 5]])

    def look_up(sheets, index):
        return {"image": tf.gather(tf.reshape(sheets, (1, -1, 32)), index, axis=1)}

    specs = {"sheets": ("uint8", sheets.shape), "index": ("int32", index.shape)}
    model = conversion.convert_unpacked(generator, {"look_up": Endpoint(look_up, specs)})
    rewrite_for_gpu(model)
    blob = conversion.packed(model)
    made = on_gpu(blob, sheets=sheets, index=index)
    np.testing.assert_array_equal(made[0], sheets.reshape(-1, 32)[index])


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The page's folder and its address, set up as the docs say, but with no model yet."""
    if not (CHROMIUM and shutil.which("npm")):
        pytest.skip("needs Chromium and npm on PATH")
    folder = tmp_path_factory.mktemp("site") / "browser"
    shutil.copytree(PAGE, folder, ignore=shutil.ignore_patterns("model", "node_modules"))
    subprocess.run(["npm", "install", "--no-audit", "--ignore-scripts"], cwd=folder, check=True)
    handler = functools.partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_the_page_paints_what_python_paints(site, blob, signature, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    (folder, address), requested = site, []
    narrow, exif = PHOTO[:, :90], Image.Exif()
    exif[0x112] = 6
    Image.fromarray(PHOTO).save(tmp_path / "photo.png")
    Image.fromarray(np.rot90(narrow)).save(tmp_path / "narrow.png", exif=exif)
    Image.fromarray(PAINTING).save(tmp_path / "painting.png")
    (tmp_path / "notes.png").write_text("no picture")

    def in_python(photo, boldness):
        style = signature("encode_style")(style=PAINTING[None])
        style["boldness"] = np.float32([boldness])
        return signature("apply_style")(content=photo[None], **style)["image"][0]

    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=CHROMIUM).new_page()
        page.set_default_timeout(120_000)
        page.on("request", lambda request: requested.append((request.method, request.url)))

        def picture_after(change):
            before = page.locator("#download").get_attribute("href")
            change()
            page.locator(f'#download[href]:not([href="{before}"])').wait_for()
            with page.expect_download() as download:
                page.get_by_role("link", name="Download").click()
            return Image.open(io.BytesIO(download.value.path().read_bytes())).convert("RGB")

        def choose(label, name):
            page.get_by_label(label, exact=True).set_input_files(tmp_path / name)

        page.goto(address)
        page.get_by_role("alert").get_by_text("perfeat.tflite is missing").wait_for()
        (folder / "model").mkdir()
        (folder / "model/perfeat.tflite").write_bytes(blob)
        page.reload()
        page.get_by_text("Choose a photo and a painting").wait_for()
        choose("Photo", "notes.png")
        choose("Painting", "painting.png")
        page.get_by_role("alert").get_by_text("notes.png is not a picture").wait_for()
        made = picture_after(lambda: choose("Photo", "photo.png"))
        assert_painted_alike(made, in_python(PHOTO, 0.5))
        made = picture_after(lambda: page.get_by_label("Boldness").fill("1"))
        assert_painted_alike(made, in_python(PHOTO, 1))
        made = picture_after(lambda: choose("Photo", "narrow.png"))
        mirrored = np.pad(narrow, [(0, 0), (0, WIDTH - 90), (0, 0)], "symmetric")
        assert_painted_alike(made, in_python(mirrored, 1)[:, :90])
    assert all(method == "GET" and address in url for method, url in requested)
