"""PyAV, which is an extra, since its wheel bundles encoders under the GPL."""

from lvq_perception.util.errors import LvqError

try:
    import av
except ImportError as error:
    raise LvqError(
        f"video needs PyAV, which does not load ({error}); run `pip install av`, "
        "or install lvq_perception with the extra `video`"
    ) from None

__all__ = ["av"]
