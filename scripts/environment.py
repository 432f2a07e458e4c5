"""The virtual environment, in .venv, that scripts/demo and scripts/test make for themselves."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / ".venv"
PYTHON = FOLDER / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def prepare(extras=""):
    """Install the project with `extras`, unless that was done for this pyproject.toml."""
    if sys.version_info < (3, 11):  # noqa: UP036 - this is the check that tells the user so
        sys.exit(f"isoloss needs Python 3.11 or later, and this is {sys.version.split()[0]}")
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + f"{ROOT}{extras}".encode()).hexdigest()
    stamp = FOLDER / f"installed-{wanted[:16]}"
    if not (stamp.exists() and PYTHON.exists()):
        print(f"Installing into {FOLDER}; this takes a minute or two, once.", file=sys.stderr)
        venv.create(FOLDER, with_pip=True, symlinks=os.name != "nt")
        if run("-m", "pip", "install", "--quiet", "--editable", f"{ROOT}{extras}"):
            sys.exit("The installation failed; pip's message is above.")
        stamp.touch()


def run(*arguments, **options):
    return subprocess.run([PYTHON, *arguments], check=False, **options).returncode
