"""Video files as data sets. One pass finds the frames; they are decoded again when needed."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from lvq_perception.data.bag_labels import runs_and_laps
from lvq_perception.data.dataset import Dataset, Item, Packed
from lvq_perception.data.video_library import av
from lvq_perception.util.arrays import Floats, Pixels
from lvq_perception.util.errors import LvqError
from lvq_perception.util.progress import Progress
from lvq_perception.vision.raw import check_size

log = logging.getLogger(__name__)

MAX_FRAMES = 1_000_000
MAX_HOURS = 8
# FFmpeg goes by content, and would follow a playlist to other files and to the network.
CONTAINERS = "mov,matroska,avi,mpegts,mpeg,asf,ogg,flv,h264,hevc,mjpeg,m4v,mpegvideo"
USUAL_RATE = 25.0


def load_video(path: Path, progress: Progress) -> Dataset:
    """A stream without labels. Stamps are the video's own, in seconds from its first frame."""
    stamps = frame_times(path, progress)
    runs, _ = runs_and_laps(stamps, stamps)
    items = [Item(n, None, int(runs[n]), float(stamp)) for n, stamp in enumerate(stamps)]
    read = partial(read_frames, path)
    return Dataset(str(path), items, read, has_images=True, is_stream=True, layout="a video")


@contextmanager
def _opened(path: Path) -> Iterator[av.container.InputContainer]:
    options = {"format_whitelist": CONTAINERS, "protocol_whitelist": "file"}
    try:
        container = av.open(
            str(path.absolute()), "r", container_options=options, metadata_errors="replace"
        )
    except PermissionError:
        raise
    except av.FFmpegError:
        raise LvqError(
            f"{path} is no video, or it lacks its index because the recording or the copy was "
            "cut short; copy it again"
        ) from None
    with container:
        if not container.streams.video:
            raise LvqError(f"{path} has no pictures in it; name a video")
        codec = container.streams.video[0].codec_context
        if codec is None or not codec.width:
            raise LvqError(f"{path} has no picture that can be decoded; convert it to H.264")
        try:
            check_size(codec.width, codec.height)
        except LvqError as error:
            raise LvqError(f"{path}: {error}") from None
        yield container


def _decoded(container: av.container.InputContainer, faults: list[str]) -> Iterator[av.VideoFrame]:
    """The sound frames. What was wrong with the others is added to `faults`."""
    stream = container.streams.video[0]
    try:
        for packet in container.demux(stream):
            try:
                frames = stream.decode(packet)
            except av.FFmpegError as error:
                faults.append(str(error.strerror))
                continue
            for frame in frames:
                if frame.is_corrupt:
                    faults.append("a frame is incomplete")
                else:
                    yield frame
    except av.FFmpegError as error:
        faults.append(str(error.strerror))


def frame_times(path: Path, progress: Progress) -> Floats:
    """The time of each sound frame, in seconds from the first."""
    faults: list[str] = []
    too_long = LvqError(
        f"{path} has more than {MAX_FRAMES:,} frames or {MAX_HOURS} hours; split it"
    )
    with _opened(path) as container:
        stream = container.streams.video[0]
        promised = _promised_seconds(container)
        if promised > 3600 * MAX_HOURS:
            raise too_long
        rate = float(stream.average_rate or stream.guessed_rate or USUAL_RATE)
        frames = progress(_decoded(container, faults), "Checking the video", stream.frames or None)
        times = [frame.time for frame in islice(frames, MAX_FRAMES + 1)]
    if len(times) > MAX_FRAMES:
        raise too_long
    if not times:
        cause = faults[0] if faults else "it is empty"
        raise LvqError(f"{path} has no frame that can be decoded ({cause}); copy it again")
    # A bare stream has no times, and AVI hands them out in the order of decoding.
    stamps = np.arange(len(times)) / rate if None in times else np.sort(times) - min(times)
    last_step = float(np.diff(stamps).max(initial=1 / rate))
    if promised > stamps[-1] + last_step + 0.5:
        log.warning("%s is cut off after %.1f of its %.1f seconds", path, stamps[-1], promised)
    elif faults:
        log.warning("%s: skipped %d damaged frames (%s)", path, len(faults), faults[0])
    return np.asarray(stamps, float)


def _promised_seconds(container: av.container.InputContainer) -> float:
    """How long the header says that the pictures last, or 0. The sound may last longer."""
    stream = container.streams.video[0]
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    return (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0.0


def read_frames(path: Path, wanted: Sequence[int]) -> Iterator[Packed]:
    """A step back opens the file again, since only decoding from the start counts frames surely."""
    done = 0
    while done < len(wanted):
        with _opened(path) as container:
            for number, frame in enumerate(_decoded(container, [])):
                while done < len(wanted) and wanted[done] == number:
                    pixels = _upright(frame, container.streams.video[0])
                    yield Packed((repr(pixels.shape).encode(), pixels.data), pixels.view)
                    done += 1
                if done == len(wanted) or wanted[done] < number:
                    break
            else:
                raise LvqError(f"{path} changed while it was read; try again when it is complete")


def _upright(frame: av.VideoFrame, stream: av.VideoStream) -> Pixels:
    """As a player shows it: with square pixels, and turned as the phone was held."""
    width = round(frame.width * (stream.sample_aspect_ratio or 1))
    check_size(width, frame.height)
    pixels = frame.to_ndarray(format="bgr24", width=width, height=frame.height)
    return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)), np.uint8)
