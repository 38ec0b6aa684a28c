"""Bounds on input, well above real use. Past them comes a refusal instead of a slow death."""

IMAGE_PIXELS = 50_000_000
VECTOR_LENGTH = 32_768
VECTOR_VALUE = 1e12
LABEL_LENGTH = 200
CLASSES = 2_000
MESSAGE_LENGTH = 16_384
LABELS_PER_SECOND = 2_000
PENDING_LABELS = 5_000
OBJECTS_PER_FRAME = 32
BOX_SIDE = 4
"""The least, in pixels, of a box that a person draws."""
