"""A short, seeded run of each target; SPATE_FUZZ_SECONDS makes it a long one."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from seeds import MAKERS, STORED

from support import BUILD, ROOT

SECONDS = os.environ.get("SPATE_FUZZ_SECONDS")
# A large allocation fails, as on a small machine, and the parser must report that.
SANITIZERS = {
    "ASAN_OPTIONS": "allocator_may_return_null=1:max_allocation_size_mb=64:quarantine_size_mb=64",
    "LSAN_OPTIONS": f"suppressions={ROOT}/tests/support/leaks.supp",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    "G_SLICE": "always-malloc",
}


def fuzz(target, *options):
    """Returns libFuzzer's figures. What it finds is saved in the build's folder."""
    limits = ("-timeout=25", "-malloc_limit_mb=1000000", "-print_final_stats=1", "-verbosity=0")
    done = subprocess.run(
        [BUILD / "bin/fuzz", *limits, f"-artifact_prefix={BUILD}/{target}-", *options, "corpus"],
        env=os.environ | SANITIZERS | {"SPATE_FUZZ_TARGET": target},
        capture_output=True,
    )
    log = done.stderr.decode(errors="replace")
    assert done.returncode == 0, log[-8000:]
    return {name: int(value) for name, value in re.findall(r"stat::(\w+): +(\d+)", log)}


@pytest.mark.parametrize("target", MAKERS)
def test_parser(target, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(STORED / "version-1.case", ".")
    Path("corpus").mkdir()
    for count, seed in enumerate(MAKERS[target](), 1):
        Path(f"corpus/{count}").write_bytes(seed if isinstance(seed, bytes) else seed.read_bytes())
    assert fuzz(target, "-runs=0")["taken"] >= count
    length = [f"-max_total_time={SECONDS}"] if SECONDS else ["-runs=1000", "-seed=1"]
    figures = fuzz(target, *length)
    print(f"\n{target}: {figures['number_of_executed_units']} inputs, {figures['taken']} taken")
