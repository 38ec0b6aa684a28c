import json
from dataclasses import replace

import numpy as np
import pytest
import yaml
from rosbags.highlevel import AnyReader

from lvq_perception.cli.main import main
from lvq_perception.data.bag_writing import write_bag
from lvq_perception.data.loading import load_dataset
from lvq_perception.util.errors import LvqError
from support.data import blues, column, image_folder

NAMES = ["007/a/1.png", "007/a/2.png", "007/b/1.png", "Gießkanne/a/1.png", "Gießkanne/a/2.png"]


@pytest.fixture
def images(tmp_path):
    return load_dataset(image_folder(tmp_path / "images", NAMES))


def messages(path):
    with AnyReader([path]) as reader:
        return [(c.topic, reader.deserialize(data, c.msgtype)) for c, _, data in reader.messages()]


@pytest.mark.parametrize("storage", ["sqlite3", "mcap"])
@pytest.mark.parametrize("compressed", [False, True])
def test_a_written_bag_reads_back_as_its_data(images, tmp_path, storage, compressed):
    write_bag(images, tmp_path / "out", storage=storage, compressed=compressed, rate=1000)
    bag = load_dataset(tmp_path / "out")
    assert column(bag, "label") == column(images, "label")
    assert bag.approaches() == images.approaches()
    np.testing.assert_allclose(
        list(bag.frames()), np.int16(list(images.frames())), atol=2 * compressed
    )


def test_each_label_follows_its_approach_and_a_pause_follows_the_label(images, tmp_path):
    write_bag(images.select([0, 3, 2, 1, 4]), tmp_path / "out", taught={0, 2})
    found = messages(tmp_path / "out")
    image, teach = "/image", "/recognizer/teach"
    assert [topic for topic, _ in found] == [image, image, teach, image, image, teach, image]
    frames = [message for topic, message in found if topic == image]
    assert [frame.data[0] for frame in frames] == [0, 10, 30, 40, 20]
    stamps = [frame.header.stamp.sec + frame.header.stamp.nanosec / 1e9 for frame in frames]
    np.testing.assert_allclose(np.diff(stamps), [0.1, 2, 0.1, 2], atol=1e-5)
    sent = json.loads(found[5][1].data)
    assert sent["label"] == "Gießkanne"
    assert stamps[2] - 0.05 < sent["from"] < stamps[2] < stamps[3] < sent["to"] < stamps[3] + 0.05


def test_vectors_go_out_as_one_row_with_qos_in_the_form_that_humble_reads(tmp_path):
    np.savez(tmp_path / "x.npz", X=[[0.5, 0.25, -1]])
    write_bag(replace(load_dataset(tmp_path / "x.npz"), backbone="rg/1"), tmp_path / "out")
    topic, row = messages(tmp_path / "out")[-1]
    assert (topic, row.encoding, row.height, row.width, row.step) == (
        "/features",
        "32FC1",
        1,
        3,
        12,
    )
    assert row.data.view("<f4").tolist() == [0.5, 0.25, -1]
    assert load_dataset(tmp_path / "out").backbone == "rg/1"
    (metadata,) = yaml.safe_load((tmp_path / "out/metadata.yaml").read_text()).values()
    topics = [entry["topic_metadata"] for entry in metadata["topics_with_message_count"]]
    qos = {topic["name"]: topic["offered_qos_profiles"] for topic in topics}
    assert all(isinstance(text, str) for text in qos.values())
    assert yaml.safe_load(qos["/features/info"])[0]["durability"] == 1  # Transient local.


@pytest.mark.parametrize("name", ["run 1.bag", "Gießkanne 50%"])
@pytest.mark.parametrize("storage", ["sqlite3", "mcap"])
def test_a_bag_may_have_an_odd_name(images, tmp_path, name, storage):
    write_bag(images, tmp_path / name, storage=storage)
    assert blues(load_dataset(tmp_path / name)) == [0, 10, 20, 30, 40]
    assert {path.name for path in tmp_path.iterdir()} == {"images", name}


@pytest.mark.parametrize("name", ["run#1", "what?", "50%41"])
def test_a_path_that_sqlite_would_misread_is_refused(images, tmp_path, name):
    with pytest.raises(LvqError, match="in its path; rename it"):
        write_bag(images, tmp_path / name)


def test_nothing_is_overwritten_and_no_half_bag_is_left(images, tmp_path):
    with pytest.raises(LvqError, match="exists"):
        write_bag(images, tmp_path / "images")
    (tmp_path / "images" / NAMES[-1]).write_bytes(b"broken")
    with pytest.raises(LvqError, match=r"2\.png"):
        write_bag(images, tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["images"]


@pytest.mark.parametrize("rate", [0, 1, float("nan"), 1e9])
def test_a_rate_that_would_break_up_approaches_is_refused(images, tmp_path, rate):
    with pytest.raises(LvqError, match="out of range"):
        write_bag(images, tmp_path / "out", rate=rate)


def test_the_command_can_leave_the_labels_out(images, tmp_path, capsys):
    assert main(["bag", images.name, str(tmp_path / "out"), "--no-labels", "--compressed"]) == 0
    assert "5 frames in 3 approaches, 0 of them labelled" in capsys.readouterr().out
    assert [topic for topic, _ in messages(tmp_path / "out")] == ["/image/compressed"] * 5
