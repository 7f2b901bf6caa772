"""The export as a whole, its check, and the LiteRT files of free size."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from PIL import Image
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from export import litert_client
from perfeat_tf import PerfeatError
from perfeat_tf.exporting import checks, saved_model, tflite
from perfeat_tf.exporting.export import export, open_artifact
from perfeat_tf.models import Generator, StyleTransfer
from perfeat_tf.models.storage import save_generator
from perfeat_tf.presets.network import Network
from perfeat_tf.runtime.conversion import unpacked
from tests.exporting import litert_files
from tests.helpers import gap, perfeat, picture
from tests.pictures import assert_painted_alike, assert_same_but_for_strokes

PAINTING = np.asarray(picture("harvest", 200, 170))
# From the table in LiteRT's runtime_version.cc: ops that runtime 2.7 lacks, and the newest version
# that it has of those that the files use past version 1.
NEWER_OPS = {"RELU_0_TO_1", "GELU", "SIGN", "BITCAST", "DYNAMIC_UPDATE_SLICE", "CUSTOM"}
NEWEST_VERSIONS = {"CONV_2D": 5, "DEQUANTIZE": 5, "FULLY_CONNECTED": 9, "STRIDED_SLICE": 6}


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    out = tmp_path_factory.mktemp("export")
    (out / "saved_model/9").mkdir(parents=True)
    return export(out, quality="quick")


@pytest.fixture(params=[1, 2], ids=["float", "int8"])
def blob(exported, request):
    return exported[request.param].path.read_bytes()


@pytest.fixture(scope="module")
def cases(generator):
    return checks.cases_for(StyleTransfer(generator, "quick"), None)


def test_files_and_report(exported):
    served, full, small = exported
    out = full.path.parent
    names = sorted(path.name for path in out.iterdir())
    assert names == ["perfeat.tflite", "perfeat_int8.tflite", "saved_model"]
    assert served.path == out / "saved_model/10"
    assert min(served.psnr, full.psnr) > 20 and small.megabytes < full.megabytes / 2


def test_the_served_graph_holds_no_weights_for_its_loader_to_copy(exported, generator):
    graph = SavedModel.FromString((exported[0].path / "saved_model.pb").read_bytes())
    functions = graph.meta_graphs[0].graph_def.library.function
    constants = [node for f in functions for node in f.node_def if node.op == "Const"]
    assert sum(node.attr["value"].ByteSize() for node in constants) < generator.count_params()


def test_stylize_is_the_default_and_signatures_suit_browsers(blob):
    model, interpreter = unpacked(blob), Interpreter(model_content=blob)
    assert (model.signatureDefs[0].signatureKey, model.signatureDefs[0].subgraphIndex) == (
        b"stylize",
        0,
    )
    for name in interpreter.get_signature_list():
        run = interpreter.get_signature_runner(name)
        for details in (*run.get_input_details().values(), *run.get_output_details().values()):
            assert details["dtype"] in (np.float32, np.int32, np.uint8)


def test_the_declared_runtime_has_every_op(blob):
    model = unpacked(blob)
    (entry,) = (x for x in model.metadata if x.name == b"min_runtime_version")
    assert bytes(model.buffers[entry.buffer].data).rstrip(b"\0") == b"2.7.0"
    for name, version in litert_files.op_versions(blob).items():
        assert name not in NEWER_OPS and version <= NEWEST_VERSIONS.get(name, 1), name


def test_constants_are_aligned(blob):
    model, start = schema.Model.GetRootAs(blob), np.frombuffer(blob, np.uint8).ctypes.data
    buffers = [model.Buffers(n) for n in range(model.BuffersLength())]
    offsets = [x.DataAsNumpy().ctypes.data - start for x in buffers if x.DataLength()]
    assert offsets and not any(offset % 16 for offset in offsets)


@pytest.mark.parametrize(
    ("size", "style_size"),
    [((1, 1), (16, 16)), ((333, 9), (3000, 9)), ((150, 101), (900, 701)), ((800, 650), (99, 99))],
)
def test_litert_paints_every_size_as_the_command_does(exported, stylizer, size, style_size):
    photo, painting = np.asarray(picture("coffee", *size)), picture("harvest", *style_size)
    made = open_artifact(exported[1].path)(photo, np.asarray(painting))
    assert_painted_alike(made, stylizer.stylize(photo, painting, quality="quick"))


def test_int8_differs_only_in_its_strokes(exported, cases):
    content, style, wanted = cases[-1]
    assert_same_but_for_strokes(open_artifact(exported[2].path)(content, style), wanted)


def test_the_litert_client_encodes_once_and_sets_boldness(exported, stylizer, photo, tmp_path):
    paths = [str(tmp_path / name) for name in ("photo.png", "style.png", "out.png")]
    Image.fromarray(photo).save(paths[0])
    Image.fromarray(PAINTING).save(paths[1])
    made = []
    for options, boldness in [([], 0.5), (["--boldness", "0"], 0)]:
        litert_client.main([str(exported[1].path), *paths, *options])
        made.append(np.asarray(Image.open(paths[2])))
        wanted = stylizer.stylize(photo, PAINTING, quality="quick", boldness=boldness)
        assert_painted_alike(made[-1], wanted)
    assert gap(*made) > 3


@pytest.mark.parametrize("shape", [(128, 3, 3, 128), (64, 3, 3, 64), (3, 1, 1, 1)])
def test_the_check_notices_one_lost_kernel(exported, cases, shape):
    full, small = (artifact.path.read_bytes() for artifact in exported[1:])
    assert not checks.kernels_agree(full, litert_files.without_a_kernel(small, shape))
    broken = Interpreter(model_content=litert_files.without_a_kernel(full, shape))
    run = broken.get_signature_runner("stylize")
    made = [run(content=x.content[None], style=x.style[None])["image"][0] for x in cases]
    assert not checks.pictures_agree(made, cases, has_strokes=True, is_int8=False)
    assert not checks.pictures_agree(made[-1:], cases[-1:], has_strokes=True, is_int8=False)


@pytest.mark.parametrize("is_int8", [False, True])
def test_the_check_allows_a_few_other_strokes_but_no_other_picture(cases, is_int8):
    def agree(picture):
        return checks.pictures_agree([picture], cases[-1:], has_strokes=True, is_int8=is_int8)

    content, _, wanted = cases[-1]
    restroked = wanted.copy()
    restroked[:100] = np.roll(wanted[:100], 2, axis=1)
    assert checks.psnr(restroked, wanted) < 35 and agree(restroked)
    assert not any(map(agree, [content, wanted[::-1], wanted[..., ::-1], wanted[:-1]]))


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    path = tmp_path_factory.mktemp("paper") / "model.npz"
    save_generator(Generator(Network("paper", width=0.13)), path)
    return path


def test_the_command_exports_a_paper_model_at_a_fixed_size(paper, tmp_path, capsys, monkeypatch):
    assert perfeat("export", "--model", paper, "--size", "40x70", "--out", tmp_path / "out") == 0
    assert capsys.readouterr().out.count("ms at 40x70") == 3
    served = tmp_path / "out/saved_model/1"
    float_file = (tmp_path / "out/perfeat.tflite").read_bytes()

    # The same files again, one of them broken, leave nothing behind.
    broken = litert_files.without_a_kernel(float_file, (3, 7, 7, 8))
    monkeypatch.setattr(saved_model, "write", lambda model, folder: served.rename(folder))
    monkeypatch.setattr(tflite, "convert", lambda model, size: broken)
    with pytest.raises(PerfeatError, match=r"perfeat\.tflite: differs"):
        export(tmp_path / "again", paper, (40, 70))
    assert not (tmp_path / "again").exists()


def test_bad_arguments_and_a_users_file_stop_it_at_once(tmp_path):
    for arguments, message in [({"size": (0, 64)}, "from 1 to"), ({"quality": "fine"}, "quality")]:
        with pytest.raises(PerfeatError, match=message):
            export(tmp_path / "out", **arguments)
    (tmp_path / "perfeat.tflite").write_text("mine")
    with pytest.raises(PerfeatError, match="--overwrite"):
        export(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
