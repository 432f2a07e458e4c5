import os
import shlex
import signal
from typing import NamedTuple

import pytest


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="session", autouse=True)
def private_compilation_cache(tmp_path_factory):
    """Commands that the tests start keep their compiled code out of the user's own cache."""
    os.environ["ISOLOSS_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def isoloss(capsys, monkeypatch):
    """Run a command line in this process, without the settings that a process of its own would keep."""
    from isoloss import cli
    from isoloss.cli import setup

    monkeypatch.setattr(setup, "keep_compiled_code", lambda: None)
    monkeypatch.setattr(signal, "signal", lambda *ignored: None)

    def run(line, *more):
        with pytest.raises(SystemExit) as ending:
            cli.main([*shlex.split(line, comments=True), *map(str, more)])
        return Outcome(ending.value.code or 0, *capsys.readouterr())

    return run
