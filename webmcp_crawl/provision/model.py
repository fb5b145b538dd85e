"""Getting the base model, and preparing the encoder from it and the adapter."""

import hashlib
import shutil
import tempfile
from pathlib import Path

from filelock import FileLock
from safetensors.numpy import load_file

from webmcp_crawl.errors import UsageError
from webmcp_crawl.rules.text.encoder import ADAPTER_FILE, TOKENIZER_FILE, Encoder, cache_folder

BASE_MODEL = "intfloat/e5-small-v2"
REVISION = "ffb93f3bd4047442299a41ebb6fa998a38507c52"
_WEIGHTS_FILE = "model.safetensors"
# The adapter fits these weights and no others.
_SHA256 = {
    _WEIGHTS_FILE: "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1",
    TOKENIZER_FILE: "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
}
_BY_HAND = (
    f"download {' and '.join(_SHA256)} from https://huggingface.co/{BASE_MODEL}/tree/{REVISION} "
    "into a folder, and run: webmcp-crawl setup --model-from FOLDER"
)


def ensure_model(source: Path | None) -> Path:
    """The folder of the prepared encoder. One that is there and works is left alone."""
    folder = cache_folder()
    if source:
        _checked(source)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.parent / "encoder.lock"):
            if not _works(folder):
                prepare(source or fetch_base(), ADAPTER_FILE, folder)
    except OSError as error:
        raise UsageError(
            f"Cannot write the text model to {folder}: {error}. Make room, or move it with XDG_CACHE_HOME."
        ) from None
    return folder


def fetch_base(*more_files: str) -> Path:
    """Downloads what the hub's own cache lacks."""
    from huggingface_hub import hf_hub_download

    try:
        files = [hf_hub_download(BASE_MODEL, name, revision=REVISION) for name in (*_SHA256, *more_files)]
    except Exception as error:  # The hub's client passes on those of whichever HTTP library it uses.
        cause = str(error).partition("\n")[0].rstrip(".")
        raise UsageError(f"Could not download {BASE_MODEL}: {cause}. Try again, or {_BY_HAND}") from None
    return _checked(Path(files[0]).parent)


def prepare(base: Path, adapter: Path, folder: Path) -> None:
    """The folder appears whole or not at all, so a scan that starts meanwhile finds no half of it."""
    from webmcp_crawl.provision.graph import write_stages

    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        (made := Path(scratch, "made")).mkdir()
        write_stages(load_file(base / _WEIGHTS_FILE), load_file(adapter), made)
        shutil.copyfile(base / TOKENIZER_FILE, made / TOKENIZER_FILE)
        shutil.rmtree(folder, ignore_errors=True)
        made.rename(folder)


def _checked(base: Path) -> Path:
    for name, wanted in _SHA256.items():
        try:
            with (base / name).open("rb") as file:
                found = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise UsageError(f"Cannot read {base / name}: {error.strerror}. Please {_BY_HAND}") from None
        if found != wanted:
            raise UsageError(
                f"{base / name} is not the file that the adapter was trained on: its SHA-256 is {found}, "
                f"and not {wanted}. Please {_BY_HAND}"
            )
    return base


def _works(folder: Path) -> bool:
    try:
        return folder.is_dir() and bool(list(Encoder(folder).scores(["It works."], "", thorough=True)))
    except Exception:  # onnxruntime's and the tokenizer's errors have no base of their own.
        return False
