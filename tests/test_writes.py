"""Every kind of file survives a write that runs out of room, or is interrupted at the last moment."""

import os

import pytest
from known import table_t

import isoloss as iso

KINDS = [
    "slide.pdf",
    "slide.svg",
    "slide.png",
    "film.gif",
    "film.mp4",
    "film.html",
    "surface.npz",
    "surface.csv",
    "path.npz",
]


@pytest.fixture(scope="module")
def results():
    problem = iso.linear_regression(table_t(), penalty=iso.L1(2))
    path = iso.descend(problem, steps=300, batch_size=1)
    film = iso.animate(problem, path, frames=4, size=(320, 180))
    return {"slide": film.slide, "film": film, "surface": iso.surface(problem), "path": path}


@pytest.mark.parametrize("name", KINDS)
def test_running_out_of_room_leaves_the_old_file_and_no_other(name, results, tmp_path):
    resource = pytest.importorskip("resource", reason="limits a file's size as only POSIX can")
    (tmp_path / name).write_text("old")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1500, before[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            results[name.partition(".")[0]].save(tmp_path / name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "old")]


@pytest.mark.parametrize("name", KINDS)
def test_nothing_has_the_files_name_until_it_is_whole(name, results, tmp_path, monkeypatch):
    def interrupt(descriptor):
        assert sorted(path.suffix for path in tmp_path.iterdir()) == sorted(
            [".partial", f".{name.partition('.')[2]}"]
        )
        raise KeyboardInterrupt

    (tmp_path / name).write_text("old")
    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        results[name.partition(".")[0]].save(tmp_path / name)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "old")]
