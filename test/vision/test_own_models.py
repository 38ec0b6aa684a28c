"""A user's `.onnx` file."""

import hashlib
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto

from lvq_perception.util.errors import LvqError
from lvq_perception.vision.backbones import backbone_identity, load_backbone
from support.vision import save_model

CROP = np.full((30, 20, 3), (0, 51, 255), np.uint8)
IMAGENET = [(1 - 0.485) / 0.229, (0.2 - 0.456) / 0.224, -0.406 / 0.225]
SAME = [("Identity", "x", "y", {})]


@pytest.fixture
def model(tmp_path):
    return Path(save_model(tmp_path / "modèle.onnx", ["n", 3, "h", "w"], SAME))


@pytest.mark.parametrize(
    "shape", [[1, 3, 8, 8], [1, 8, 8, 3], ["n", 3, "h", "w"], [None, None, None, 3], [1, 3, 6, 9]]
)
@pytest.mark.parametrize("kind", [TensorProto.FLOAT, TensorProto.FLOAT16])
def test_any_layout_gets_imagenet_values_and_its_map_is_pooled(tmp_path, shape, kind):
    backbone = load_backbone(save_model(tmp_path / "m.onnx", shape, SAME, kind))
    assert backbone.dimension == 3
    np.testing.assert_allclose(backbone(CROP), IMAGENET, rtol=1e-3)


@pytest.mark.parametrize(
    ("shape", "dimension"),
    [
        ([1, 96], 96),
        ([96], 96),
        ([1, 96, 1, 1], 96),
        ([1, 1, 1, 96], 96),
        ([1, 16, 2, 3], 16),
        ([1, 2, 2, 24], 24),
        ([1, 4, 24], 24),
    ],
)
def test_outputs_are_pooled_over_places_and_not_over_channels(tmp_path, shape, dimension):
    nodes, constants = [("Reshape", "xs", "y", {})], {"s": np.array(shape)}
    path = save_model(tmp_path / "m.onnx", [1, 3, 4, 8], nodes, constants=constants)
    assert load_backbone(path).dimension == dimension


def test_a_model_that_takes_bytes_gets_plain_rgb(tmp_path):
    path = save_model(tmp_path / "m.onnx", [1, 8, 8, 3], SAME, TensorProto.UINT8)
    assert load_backbone(path)(CROP).tolist() == [255, 51, 0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_yaml_file_states_the_preprocessing(tmp_path, encoding):
    nodes = [*SAME, ("Neg", "x", "z", {})]
    path = save_model(tmp_path / "m.onnx", [1, 3, "h", "w"], nodes, outputs="yz")
    text = "Size: 10\r\nchannels: BGR\r\nscale: 1\r\nmean: [1, 2, 3]\r\nstd: 2\r\noutput: z\r\n"
    (tmp_path / "m.yaml").write_bytes(text.encode(encoding))
    backbone = load_backbone(path)
    assert backbone.feed(CROP)["x"].shape == (1, 3, 10, 10)
    assert backbone(CROP).tolist() == [0.5, -24.5, -126]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sise: 10", "sise"),
        ("size: 100000", "size must"),
        ("size: [1, 2]", "size"),
        ("std: 0", "above zero"),
        ("mean: [1, 2]", "three"),
        ("mean: nan", "finite"),
        ("channels: hsv", "rgb or bgr"),
        ("output: logits", "no output 'logits'"),
        ("- 1", "no keys"),
        ("a: [", "cannot read"),
    ],
)
def test_bad_preprocessing_is_named(model, text, cause):
    model.with_suffix(".yaml").write_text(text)
    with pytest.raises(LvqError, match=cause):
        load_backbone(str(model))


def test_identity_follows_content_and_preprocessing_but_not_the_path(model, monkeypatch):
    monkeypatch.chdir(model.parent)
    backbone = load_backbone(model.name)
    assert backbone.name == str(model)
    shutil.copy(model, "copy.onnx")
    assert backbone_identity("copy.onnx") == backbone.identity
    Path("copy.yaml").write_text("channels: bgr")
    assert backbone_identity("copy.onnx") != backbone.identity
    save_model(model, [1, 3, 8, 8], SAME)
    assert backbone_identity(str(model)) != backbone.identity


def test_identity_covers_weights_that_lie_beside_the_model(tmp_path):
    options = {"save_as_external_data": True, "location": "weights.bin", "size_threshold": 0}
    paths = [
        save_model(
            tmp_path / str(gain) / "m.onnx",
            [1, 3, 8, 8],
            [("Mul", "xw", "y", {})],
            constants={"w": np.full((3, 8, 8), gain, np.float32)},
            **options,
        )
        for gain in (1, 2)
    ]
    assert Path(paths[0]).read_bytes() == Path(paths[1]).read_bytes()
    assert load_backbone(paths[0]).identity != load_backbone(paths[1]).identity


@pytest.mark.parametrize(
    ("damage", "cure"),
    [
        (lambda content: content[: len(content) // 2], "cut off"),
        (lambda content: b"", "cut off"),
        (lambda content: b"<html>Not found</html>", "cut off"),
        (lambda content: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
)
def test_a_damaged_file_is_named_with_the_cure(model, damage, cure, capfd):
    model.write_bytes(damage(model.read_bytes()))
    with pytest.raises(LvqError, match=cure) as caught:
        load_backbone(str(model))
    assert str(model) in str(caught.value) and "\n" not in str(caught.value)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("shape", "operator", "cause"),
    [
        ([1, 10], "Identity", "one input of shape"),
        ([1, 1, 8, 8], "Identity", "one input of shape"),
        ([4, 3, 8, 8], "Identity", "one input of shape"),
        ([1, 3, 224, 224], "Flatten", "pooled output"),
    ],
)
def test_a_model_that_is_no_backbone_is_refused(tmp_path, shape, operator, cause):
    with pytest.raises(LvqError, match=cause):
        load_backbone(save_model(tmp_path / "m.onnx", shape, [(operator, "x", "y", {})]))


def with_weights_beside(folder):
    constants = {"w": np.full((3, 8, 8), 2, np.float32)}
    options = {"save_as_external_data": True, "location": "m.onnx.data", "size_threshold": 0}
    nodes = [("Mul", "xw", "y", {})]
    return save_model(folder / "m.onnx", [1, 3, 8, 8], nodes, constants=constants, **options)


def test_identity_is_the_digest_that_stored_profiles_hold(tmp_path):
    path = with_weights_beside(tmp_path)
    files = [tmp_path / "m.onnx", tmp_path / "m.onnx.data"]
    digests = " ".join(hashlib.sha256(file.read_bytes()).hexdigest() for file in files)
    assert backbone_identity(path) == "onnx-" + hashlib.sha256(digests.encode()).hexdigest()[:24]


def test_a_missing_weights_file_is_named_and_the_model_is_not_blamed(tmp_path):
    path = with_weights_beside(tmp_path)
    (tmp_path / "m.onnx.data").unlink()
    with pytest.raises(LvqError, match=r"m\.onnx\.data, which is missing") as caught:
        load_backbone(path)
    assert "delete" not in str(caught.value)


@pytest.mark.parametrize(("ir_version", "opset"), [(99, 17), (8, 999)])
def test_a_model_that_is_too_new_is_called_so(model, ir_version, opset):
    newer = onnx.load(model)
    newer.ir_version, newer.opset_import[0].version = ir_version, opset
    onnx.save(newer, model)
    with pytest.raises(LvqError, match=r"too new.*upgrade onnxruntime") as caught:
        load_backbone(str(model))
    assert "delete" not in str(caught.value)


@pytest.mark.parametrize(
    ("shape", "order"),
    [
        (["batch_size", "num_channels", "height", "width"], [0, 1, 2, 3]),
        (["batch_size", "height", "width", "num_channels"], [0, 3, 1, 2]),
        (["a", "b", "c", "d"], [0, 3, 1, 2]),
        ([None] * 4, [0, 1, 2, 3]),
    ],
)
def test_a_model_whose_axes_are_all_symbolic_gets_its_channels_where_it_wants_them(
    tmp_path, shape, order
):
    nodes = [("Transpose", "x", "t", {"perm": order}), ("Conv", "tw", "y", {})]
    constants = {"w": np.eye(3, dtype=np.float32).reshape(3, 3, 1, 1)}
    backbone = load_backbone(save_model(tmp_path / "m.onnx", shape, nodes, constants=constants))
    np.testing.assert_allclose(backbone(CROP), IMAGENET, rtol=1e-3)
