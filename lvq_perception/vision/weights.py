"""Find a network's published weights, in a folder of the user's or on the model hub."""

import hashlib
from pathlib import Path

from lvq_perception.util.errors import LvqError
from lvq_perception.util.places import cache_folder
from lvq_perception.vision.manifest import Network

_FILE = "model.safetensors"


def sha256(path: Path) -> str:
    """The checksum of a file of any size."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def refuse_pointer(path: Path) -> None:
    """Raise if the file is the stand-in that Git leaves when LFS is not installed."""
    with path.open("rb") as file:
        if file.read(64).startswith(b"version https://git-lfs"):
            raise LvqError(f"{path} is a Git LFS pointer, not the model; run `git lfs pull` there")


def weights_in(folder: Path, network: Network) -> Path:
    """The network's weights in a folder that the user named."""
    names = [f"{network.name}.safetensors", f"{network.name}/{_FILE}", _FILE]
    for name in names:
        if (folder / name).is_file():
            return folder / name
    raise LvqError(
        f"{folder} holds no weights for {network.name}; "
        f"save {_FILE} of {network.repository} there as {names[0]}"
    )


def download_weights(network: Network) -> Path:
    """The network's weights from the hub, which is asked only if no cache holds them."""
    import huggingface_hub as hub

    file, ours = (network.repository, _FILE), cache_folder() / "hub"
    for cache in (ours, None):
        found = hub.try_to_load_from_cache(*file, cache, network.revision)
        if isinstance(found, str):
            return Path(found)
    try:
        # With no network this fails at once, where the download would retry for half a minute.
        hub.get_hf_file_metadata(hub.hf_hub_url(*file, revision=network.revision))
        return Path(hub.hf_hub_download(*file, revision=network.revision, cache_dir=ours))
    except Exception as error:  # The hub's client passes on the errors of several HTTP libraries.
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise LvqError(
            f"cannot download {network.name} from {network.repository} ({cause}); check the "
            f"network, or run `lvq models fetch` on another machine and copy the file it names"
        ) from error


def verify_weights(path: Path, network: Network) -> None:
    """Raise unless the file is the published one, as far as the manifest can tell."""
    refuse_pointer(path)
    if network.sha256 and sha256(path) != network.sha256:
        raise LvqError(
            f"{path} does not have the checksum of {network.repository}; "
            "delete it and download it again"
        )
