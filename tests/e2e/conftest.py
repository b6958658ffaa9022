import os
from pathlib import Path

import pytest

from support import BACKEND, BUILD, DATA, run, spate, with_plugins

SKIPPED = 77


def thin_out(items):
    """Neighbouring tests mostly take the same paths, and the plain run checks them all."""
    for index, item in enumerate(items):
        if index % 4:
            item.add_marker(pytest.mark.skip(reason="every fourth test is sanitized"))


def pytest_collection_modifyitems(config, items):
    if BACKEND == "cpu":
        items[:] = [item for item in items if not item.get_closest_marker("cuda_only")]
    if "SPATE_TEST_PRELOAD" in os.environ and os.environ.get("SPATE_TEST_FULL") != "1":
        thin_out(items)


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


@pytest.fixture(scope="session")
def small_registry(tmp_path_factory):
    """The environment of a GStreamer with only our plugins and a few basic ones."""
    folder = tmp_path_factory.mktemp("plugins")
    system = Path(run("pkg-config", "--variable=pluginsdir", "gstreamer-1.0").stdout.strip())
    for name in "app", "coreelements", "videoconvertscale", "videofilter":
        (folder / f"libgst{name}.so").symlink_to(system / f"libgst{name}.so")
    environment = {
        "GST_PLUGIN_SYSTEM_PATH": folder,
        "GST_PLUGIN_PATH": BUILD / "lib" / "gstreamer-1.0",
        "GST_REGISTRY": folder / "registry.bin",
    }
    settings = [f"{name}={value}" for name, value in environment.items()]
    with_plugins("env", *settings, "gst-inspect-1.0", "identity")
    return environment


@pytest.fixture
def few_plugins(small_registry, monkeypatch):
    """Loading the whole registry is most of the time that a small picture takes."""
    for name, value in small_registry.items():
        monkeypatch.setenv(name, str(value))
