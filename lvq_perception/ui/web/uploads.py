"""A photo from a phone, made upright and small before it goes to the robot."""

from lvq_perception.util.errors import LvqError
from lvq_perception.vision.decoding import decode_compressed, encode_jpeg

MAX_UPLOAD_BYTES = 30 * 2**20
_SIDE = 960
_HEIC_BRANDS = b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1"


def prepared_photo(upload: bytes) -> bytes:
    """A JPEG that holds none of the upload's metadata, such as where it was taken."""
    if upload[4:8] == b"ftyp" and upload[8:12] in _HEIC_BRANDS:
        raise LvqError(
            "this photo is a HEIC file, which the robot cannot read; send it as JPEG (on an "
            "iPhone: Settings, Camera, Formats, Most Compatible)"
        )
    try:
        return encode_jpeg(decode_compressed(upload), _SIDE, 88)
    except LvqError as error:
        raise LvqError(str(error).replace("the frame", "the photo")) from None
