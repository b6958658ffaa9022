import os

import pytest

from support import BACKEND, DATA, spate

SKIPPED = 77


def pytest_collection_modifyitems(config, items):
    if BACKEND == "cpu":
        items[:] = [item for item in items if not item.get_closest_marker("cuda_only")]


def pytest_collection_finish(session):
    """Skips the whole run, so that CTest never counts one that did nothing as passed."""
    probe = spate("info", check=False)
    if probe.returncode != 0:
        required = os.environ.get("SPATE_REQUIRE_CUDA") == "1"
        pytest.exit(probe.stdout + probe.stderr, returncode=1 if required else SKIPPED)
    if not DATA.is_dir():
        if all(item.get_closest_marker("real_files") for item in session.items):
            pytest.exit(f"{DATA} is absent: set SPATE_TEST_DATA", returncode=SKIPPED)
        for item in session.items:
            if item.get_closest_marker("real_files"):
                item.add_marker(pytest.mark.skip(reason=f"{DATA} is absent"))


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
