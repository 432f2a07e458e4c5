import pytest

TABLE_T = "x1,x2,y\n1,1,13.5\n1,-1,12.5\n-1,1,7.5\n-1,-1,6.5\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """An otherwise empty working folder that holds t.csv."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text(TABLE_T)
    return tmp_path
