import os
from pathlib import Path

import pytest

DATA = Path(os.environ.get("SPATE_TEST_DATA", Path(__file__).parents[3] / "shared/data")).resolve()


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def data():
    if not DATA.is_dir():
        pytest.skip(f"{DATA} is absent: set SPATE_TEST_DATA")
    return DATA
