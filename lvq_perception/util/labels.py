"""Labels are text. Case and outer spaces do not count, and the first spelling stays."""

import unicodedata
from functools import lru_cache

from lvq_perception.util import limits
from lvq_perception.util.errors import LvqError


def clean_label(text: str) -> str:
    """The label as it is stored and shown, or an error that says what is wrong with it."""
    if not isinstance(text, str):
        raise LvqError(f"a label must be text, not {type(text).__name__}; put it in quotes")
    label = unicodedata.normalize("NFC", text.strip())
    if not label:
        raise LvqError("the label is empty; give the object a name")
    if len(label) > limits.LABEL_LENGTH:
        raise LvqError(f"the label has {len(label)} characters; the limit is {limits.LABEL_LENGTH}")
    if any(unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp") for char in label):
        raise LvqError(f"the label {label!r} holds a control character; use plain text")
    return label


@lru_cache(maxsize=8192)
def label_key(label: str) -> str:
    """What two spellings of one label have in common.

    Lower case rather than case folding, which would make one word of `Maße` and `Masse`.
    """
    return unicodedata.normalize("NFC", label.strip()).lower()
