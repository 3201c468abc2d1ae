"""Keeping mypy's cache from one run of the prompt to the next.

Each run works on a private copy, and mypy itself checks that against the sources. The shared copy
is one zip file: its checksums show any damage, and it is replaced whole or not at all.
"""

import hashlib
import shutil
import sys
import zipfile
from contextlib import suppress
from functools import partial
from pathlib import Path

from platformdirs import user_cache_path

from frozenrope.core import FileError, save


def restore_cache(folder: Path) -> None:
    try:
        with zipfile.ZipFile(_archive()) as stored:
            stored.extractall(folder)
    except Exception:  # a damaged archive can fail in any way, and mypy then starts afresh
        shutil.rmtree(folder, ignore_errors=True)


def store_cache(folder: Path) -> None:
    with suppress(OSError, FileError):
        _archive().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        save(_archive(), partial(_pack, folder))


def _archive() -> Path:
    """One for each installation, so that two don't keep undoing each other's."""
    name = hashlib.sha256(f"{sys.prefix} {__file__}".encode()).hexdigest()[:16]
    return user_cache_path("frozenrope") / f"mypy-{name}.zip"


def _pack(folder: Path, archive: Path) -> None:
    with zipfile.ZipFile(archive, "w") as packed:
        for path in folder.rglob("*"):
            packed.write(path, path.relative_to(folder))
