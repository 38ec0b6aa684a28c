"""A photo from a phone, made upright and small before it goes to the robot."""

from lvq_perception.vision.decoding import decode_photo, encode_jpeg

MAX_UPLOAD_BYTES = 64 * 2**20
_SIDE = 960


def prepared_photo(upload: bytes) -> bytes:
    """A JPEG that holds none of the upload's metadata, such as where it was taken."""
    return encode_jpeg(decode_photo(upload, least_side=_SIDE), _SIDE, 88)
