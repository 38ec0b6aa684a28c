"""Bounds on input, well above real use. Past them comes a refusal instead of a slow death."""

IMAGE_PIXELS = 50_000_000
PHOTO_PIXELS = 210_000_000
"""Of a JPEG or HEIC photo, which is decoded smaller."""
PHOTO_MEMORY = 2**30
"""Bytes that decoding one may take."""
VECTOR_LENGTH = 32_768
VECTOR_VALUE = 1e12
LABEL_LENGTH = 200
CLASSES = 2_000
MESSAGE_LENGTH = 16_384
LABELS_PER_SECOND = 2_000
PENDING_LABELS = 5_000
OBJECTS_PER_FRAME = 32
BOX_SHARE_INSIDE = 0.5
"""Less of a drawn box lies in its frame only if it was meant for a frame of another size."""
BOX_SIDE = 4
"""The least, in pixels, of a box that a person draws."""
