import pytest

import isoloss as iso


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Read a table from its text or bytes."""
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def read(content, *columns, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return iso.read_table(path, *columns, **options)

    return read
