"""Write a file whole, or not at all."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

FORMATS = ("png", "svg", "pdf", "html")


def checked_path(
    path: str | os.PathLike[str], formats: Sequence[str] = FORMATS
) -> tuple[Path, str]:
    """The file that `path` leads to, and the format that its name asks for."""
    named = Path(path).expanduser()
    kind, target = named.suffix.lower().lstrip("."), named.resolve()
    if kind not in formats:
        raise ValueError(f"Cannot save {str(path)!r}: the name must end in .{', .'.join(formats)}.")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot save {str(path)!r}: there is no such folder.")
    return target, kind


def write_whole(target: Path, content: bytes) -> None:
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder, target.name)
        draft.write_bytes(content)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
