import pytest

from lvq_perception.util.errors import LvqError
from lvq_perception.util.yaml_files import read_yaml

ANCHORS = "a: &a {x: a, y: a}\nb: &b {<<: *a, y: b, z: b}\n"


@pytest.mark.parametrize(
    ("section", "meaning"),
    [
        ("{<<: *a}", {"x": "a", "y": "a"}),
        ("{x: own, <<: *b}", {"x": "own", "y": "b", "z": "b"}),
        ("{<<: [*a, *b]}", {"x": "a", "y": "a", "z": "b"}),
        ("{'<<': text}", {"<<": "text"}),
    ],
)
def test_own_keys_beat_merged_ones_and_earlier_merges_beat_later(tmp_path, section, meaning):
    (file := tmp_path / "a.yaml").write_text(f"{ANCHORS}c: {section}")
    assert read_yaml(file)["c"] == meaning


@pytest.mark.parametrize("text", ["c:\n  <<: defaults", "c: &c\n  <<: *c"])
def test_a_merge_key_that_brings_in_no_section_is_refused(tmp_path, text):
    (file := tmp_path / "a.yaml").write_text(text)
    with pytest.raises(LvqError, match="line"):
        read_yaml(file)
