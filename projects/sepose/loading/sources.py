"""Where weights lie: in the package, in a file, at a URL or on the hub."""

import hashlib
import pickle
import struct
import zipfile
from http.client import HTTPException
from pathlib import Path
from unittest import mock
from urllib.parse import urlparse

from safetensors import SafetensorError, safe_open

from sepose.errors import MALFORMED, InputError, blaming
from sepose.files import digest, replacing
from sepose.shipped import SHIPPED_WEIGHTS

HUB = "hf://"
URL = ("http://", "https://")
# These give no two files one name, so we share our copies with MMPose, which goes by the name.
_ZOOS = ("download.openmmlab.com", "download.pytorch.org")
_REVISIONS = {
    "facebook/detr-resnet-50": "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    "timm/resnet18.a1_in1k": "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "timm/resnet50.a1_in1k": "767268603ca0cb0bfe326fa87277f19c419566ef",
}
_CANNOT_DOWNLOAD = "cannot download it; name a local file instead"
_DOWNLOAD_ERRORS = (OSError, ValueError, HTTPException)
# A damaged pickle may raise more than `UnpicklingError`, as its documentation warns.
DAMAGE = (*MALFORMED, AssertionError, AttributeError, EOFError, struct.error, SafetensorError)


def local_checkpoint(source: str | Path) -> Path:
    """The file that holds `source`, downloaded and cached first if need be."""
    name = str(source)
    if name.startswith(HUB):
        return _from_hub(name)
    if name.startswith(URL):
        return _from_url(name)
    path = Path(name).expanduser()
    if not path.is_file():
        path = SHIPPED_WEIGHTS.get(name, path)
    if not path.is_file():
        raise InputError(f"{path}: no such checkpoint file")
    return path


def _from_hub(name: str) -> Path:
    """'hf://OWNER/NAME[@REVISION][/FILE]'."""
    import huggingface_hub as hub
    from huggingface_hub.utils import HfHubHTTPError

    owner, _, rest = name.removeprefix(HUB).partition("/")
    repository, _, file = rest.partition("/")
    repository, _, revision = f"{owner}/{repository}".partition("@")
    place, pinned = (
        (repository, file or "model.safetensors"),
        revision or _REVISIONS.get(repository),
    )
    errors = (*_DOWNLOAD_ERRORS, *HfHubHTTPError.__bases__)  # those of its HTTP client
    with (
        blaming(name, _CANNOT_DOWNLOAD, errors),
        # Its environment variable would come too late for a program that has imported it.
        mock.patch("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True),
    ):
        if not hub.try_to_load_from_cache(*place, revision=pinned):
            # With no connection this fails at once, where the download would keep trying.
            hub.get_hf_file_metadata(hub.hf_hub_url(*place, revision=pinned))
        return Path(hub.hf_hub_download(*place, revision=pinned))


def _from_url(url: str) -> Path:
    import torch

    path = Path(torch.hub.get_dir(), "checkpoints", Path(urlparse(url).path).name)
    if urlparse(url).hostname not in _ZOOS:  # anybody's file may be named best.pth
        path = path.with_name(f"{hashlib.sha256(url.encode()).hexdigest()[:16]}_{path.name}")
    # Neither MMPose nor torch notices a download that was cut off.
    if not (path.is_file() and _is_whole(path)):
        with blaming(url, _CANNOT_DOWNLOAD, _DOWNLOAD_ERRORS), replacing(path) as partial:
            torch.hub.download_url_to_file(url, str(partial))
            if not _is_whole(partial):
                raise ValueError("what came is cut off, damaged or not a checkpoint")
    return path


def _is_whole(path: Path) -> bool:
    """OpenMMLab's names hold the start of the file's hash. Failing that, it must be readable."""
    from sepose.compat import load_without_running_code

    if digest(path)[:8] in path.name:
        return True
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                return archive.testzip() is None
        if path.suffix == ".safetensors":
            safe_open(path, "np")
        else:
            load_without_running_code(path)
    except (*DAMAGE, pickle.UnpicklingError, RuntimeError, zipfile.BadZipFile):
        return False
    return True
