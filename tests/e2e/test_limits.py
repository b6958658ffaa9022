"""bench/run cpu.limits takes the time and memory of the same refusals."""

import shutil

import pytest
from limits import CASES, command_of

from support import files_under, spate


@pytest.mark.parametrize("case", CASES)
def test_past_the_limit(case, tmp_path):
    command = command_of(case)
    inputs = files_under(".")
    done = spate(*command, check=False)
    assert done.returncode != 0 and CASES[case][1] in done.stderr, done.stderr
    assert files_under(".") == inputs
    shutil.rmtree(tmp_path)
