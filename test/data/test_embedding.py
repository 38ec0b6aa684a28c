import multiprocessing
import shutil
import sqlite3
import threading
from contextlib import closing

import cv2
import numpy as np
import pytest

from lvq_perception.data import feature_cache
from lvq_perception.data.embedding import embed
from lvq_perception.data.garden import garden, lawn
from lvq_perception.data.loading import load_dataset
from lvq_perception.data.parallel import map_ahead
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.backbones import load_backbone
from lvq_perception.vision.crop import parse_crop
from lvq_perception.vision.extractor import Extractor
from support.data import blues, image_folder, save_image, shade


class MeanColour:
    """A backbone that counts its calls."""

    dimension = 3

    def __init__(self, identity):
        self.identity, self.calls = identity, 0

    def __call__(self, pixels):
        self.calls += 1
        return pixels.mean(axis=(0, 1), dtype=np.float32)


def computed(dataset, identity="mean", crop="full", **options):
    """Embed, check the result, and return how many frames went through the backbone."""
    backbone = MeanColour(identity)
    result = embed(dataset, Extractor(backbone, parse_crop(crop)), **options)
    assert result.vectors.tolist() == [[blue, 100, 200] for blue in blues(dataset)]
    return backbone.calls


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LVQ_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache/features/features.sqlite3"


@pytest.fixture
def images(tmp_path):
    return load_dataset(image_folder(tmp_path / "images", [f"rake/{n}.png" for n in range(20)]))


def test_fresh_and_cached_results_are_those_of_the_extractor(tmp_path):
    (frame,) = garden(kinds=["gnome"], approaches=1, frames=1, size=(640, 480)).frames()
    save_image(tmp_path / "images/1.png", lawn())
    save_image(tmp_path / "images/2.png", frame)
    extractor = Extractor(load_backbone("rg"), parse_crop("foreground"))
    (expected,) = extractor.extract(frame)
    for pictures in (False, True, True):
        result = embed(load_dataset(tmp_path / "images"), extractor, pictures=pictures)
        assert result.vectors.dtype == np.float32
        np.testing.assert_array_equal(result.vectors, [np.zeros(21), expected.vector])
        assert (result.found.tolist(), result.boxes) == ([False, True], [None, expected.box])
        assert [picture is not None for picture in result.pictures] == [False, pictures]
    assert max(cv2.imdecode(np.frombuffer(result.pictures[1], np.uint8), 1).shape) == 224


def test_a_subset_or_a_moved_folder_hits_the_cache_and_a_changed_file_does_not(images, tmp_path):
    assert computed(images) == 20
    assert computed(images.select([7, 3])) == 0
    moved = shutil.move(tmp_path / "images", tmp_path / "moved")
    save_image(moved / "rake/3.png", shade(255))
    assert computed(load_dataset(moved)) == 1


def test_another_backbone_or_crop_misses_the_cache(images):
    assert computed(images) == computed(images, "other") == computed(images, crop="centre") == 20


def test_an_unwritable_cache_costs_one_warning(images, tmp_path, caplog):
    (tmp_path / "cache").write_text("a file where the folder should be")
    assert computed(images) == 20
    assert len(caplog.records) == 1


@pytest.mark.parametrize("damage", ["file", "entries"])
def test_a_damaged_cache_costs_one_warning_and_heals(images, cache, caplog, damage):
    computed(images)
    if damage == "file":
        cache.write_bytes(b"junk" * 1000)
    else:
        with closing(sqlite3.connect(cache)) as db, db:
            db.execute("UPDATE entries SET body = (SELECT max(body) FROM entries) || x'00'")
    assert computed(images) == 20
    computed(images)
    assert computed(images) == 0
    assert len(caplog.records) == 1


def test_a_full_cache_drops_its_oldest_entries(images, monkeypatch):
    computed(images.select(range(15)))
    monkeypatch.setattr(feature_cache, "LARGEST", 0)
    computed(images.select([15]))
    assert computed(images.select(range(2, 16))) == 0
    assert computed(images.select([0, 1])) == 2


def test_work_done_before_a_broken_frame_is_kept(images, tmp_path):
    (tmp_path / "images/rake/19.png").write_bytes(b"broken")
    with pytest.raises(LvqError, match=r"19\.png"):
        embed(images, Extractor(MeanColour("mean"), parse_crop("full")))
    assert computed(images.select(range(19))) == 0


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_two_processes_share_the_cache(images, monkeypatch):
    monkeypatch.setattr(feature_cache, "BATCH", 1)
    halves = [images.select(range(14)), images.select(range(6, 20))]
    fork = multiprocessing.get_context("fork")
    workers = [fork.Process(target=computed, args=(half,)) for half in halves]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join(60)
    assert [worker.exitcode for worker in workers] == [0, 0]
    assert computed(images) == 0


def test_ready_vectors_need_no_extractor_and_images_do(images, tmp_path):
    np.savez(tmp_path / "x.npz", X=[[1, 2], [3, 4]])
    result = embed(load_dataset(tmp_path / "x.npz").select([1]), None, pictures=True)
    assert (result.vectors.tolist(), result.found.all(), result.pictures) == (
        [[3, 4]],
        True,
        [None],
    )
    with pytest.raises(LvqError, match="need a backbone"):
        embed(images, None)


def test_decoding_goes_on_while_the_caller_works_but_only_a_little_ahead():
    inputs, second_done = iter(range(1000)), threading.Event()

    def work(number):
        if number == 1:
            second_done.set()
        return number

    results = map_ahead(work, inputs)
    assert next(results) == 0
    assert second_done.wait(30)
    assert next(inputs) < 12
