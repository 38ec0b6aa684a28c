"""Download Outdoor (Losing, Hammer and Wersing, IJCNN 2015) from its authors' repository."""

import hashlib
import os
import tempfile
from collections.abc import Mapping
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from lvq_perception.util.errors import LvqError
from lvq_perception.util.places import cache_folder
from lvq_perception.util.progress import Progress, silent

SOURCE = (
    "https://raw.githubusercontent.com/vlosing/driftDatasets/"
    "89f1665ed89af78caecabec62c680a57a4f16646/realWorld/outdoor"
)
CHECKSUMS = {
    "outdoorStream.data": "53f9d793056bf60f832ded0122a9f7286ea35e42fa019d2f4b2158bf6ef4ec1b",
    "outdoorStream.labels": "e2dceebd3ab87380f7d60c03d8838a07135ba661ba0d626ab519bd97d6244435",
}
LARGEST_FILE = 4 * 2**20


def outdoor_folder() -> Path:
    """`outdoor` in `LVQ_DATA` if that is set, else in the cache. It may not exist."""
    return Path(os.environ.get("LVQ_DATA") or cache_folder()).expanduser() / "outdoor"


def download_outdoor(
    folder: Path,
    source: str = SOURCE,
    checksums: Mapping[str, str] = CHECKSUMS,
    progress: Progress = silent,
) -> bool:
    """Fetch the files that are missing or wrong, all or none. False if there were none."""
    needed = [
        name
        for name, checksum in checksums.items()
        if not (folder / name).is_file() or _sha256((folder / name).read_bytes()) != checksum
    ]
    if not needed:
        return False
    contents = {
        name: _fetch(f"{source}/{name}", checksums[name], folder)
        for name in progress(needed, "Downloading Outdoor", len(needed))
    }
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder) as scratch:
        for name, content in contents.items():
            Path(scratch, name).write_bytes(content)
        for name in contents:
            Path(scratch, name).replace(folder / name)
    return True


def _fetch(url: str, checksum: str, folder: Path) -> bytes:
    try:
        with urlopen(url, timeout=30) as response:
            content: bytes = response.read(LARGEST_FILE)
    except (OSError, HTTPException) as error:
        raise LvqError(
            f"cannot download {url} ({error}); check the network, or copy the file into {folder}"
        ) from None
    if _sha256(content) != checksum:
        raise LvqError(f"{url} arrived with the wrong checksum; check the proxy and try again")
    return content


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
