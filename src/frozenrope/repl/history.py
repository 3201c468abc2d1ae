"""Where the prompt keeps its history."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path


def state_folder(platform: str, environment: Mapping[str, str], home: Path) -> Path:
    """Our folder among those where the platform keeps a user's application state."""
    if platform == "win32":
        local = environment.get("LOCALAPPDATA") or home / "AppData" / "Local"
        return Path(local, "frozenrope", "frozenrope")  # Windows files by maker, then by program
    chosen = Path(environment.get("XDG_STATE_HOME", ""))
    if chosen.is_absolute():
        return chosen / "frozenrope"
    if platform == "darwin":
        return home / "Library" / "Application Support" / "frozenrope"
    return home / ".local" / "state" / "frozenrope"


def history_file() -> str | None:
    """The file for history, made if need be; or None if it can't be written."""
    try:
        path = state_folder(sys.platform, os.environ, Path.home()) / "history"
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        path.open("a").close()
    except (OSError, RuntimeError):  # `Path.home` raises the second for a user with no home
        return None
    return str(path)
