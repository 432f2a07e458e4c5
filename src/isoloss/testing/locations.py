"""Where baselines and the pictures of failures are kept. Users commit baselines, so their names are fixed."""

import hashlib
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

BASELINE_FOLDER, PICTURE_FOLDER = "snapshots", "isoloss-failures"
_READABLE_LENGTH = 60  # Windows allows 260 characters for a whole path
_DIGEST_LENGTH = 10  # 40 bits: two in a module of 10,000 snapshots collide once in 20,000 modules
_PLAIN_NAME = re.compile(r"[a-z][a-z0-9_]*")


def baseline_path(module: Path, test: Sequence[str], label: str | int) -> Path:
    """`test` is the names of its classes and then its own. `label` is a snapshot's name, or its number."""
    parts = [*test] if label == 1 else [*test, str(label)]
    stem = ".".join(parts)
    names = [*test, label] if isinstance(label, str) else test
    # A name that starts with "test" is none of Windows's devices, such as "con".
    is_plain = len(test) == 1 and stem.startswith("test") and all(map(_PLAIN_NAME.fullmatch, names))
    if not is_plain or len(stem) > _READABLE_LENGTH:
        readable = re.sub(r"[^a-z0-9_]+", "-", stem.lower())[:_READABLE_LENGTH].strip("-")
        stem = f"{readable or 'test'}-{_digest([*test, label])}"
    return module.parent / BASELINE_FOLDER / module.stem / f"{stem}.npz"


def picture_path(root: Path, baseline: Path) -> Path:
    # Tests in different modules may share a name.
    place = baseline.relative_to(root) if baseline.is_relative_to(root) else baseline
    return root / PICTURE_FOLDER / f"{baseline.stem}-{_digest(place.parts)}.png"


def make_picture_folder(root: Path) -> None:
    (root / PICTURE_FOLDER).mkdir(exist_ok=True)
    (root / PICTURE_FOLDER / ".gitignore").write_text("*\n")


def remove_unused_picture_folder(root: Path) -> None:
    folder = root / PICTURE_FOLDER
    with suppress(OSError):
        if [path.name for path in folder.iterdir()] == [".gitignore"]:
            (folder / ".gitignore").unlink()
            folder.rmdir()


def _digest(parts: Sequence[str | int]) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:_DIGEST_LENGTH]
