"""The first seeds of each fuzzer. tests/support/fuzzing.py says how to run more."""

from random import Random

import pytest

from tests.support.fuzzing import FILES, FUZZERS
from tests.support.repository import write

CASES = {"text_calls": 400, "mentions": 1000, "command_rules": 400, "tasks_file": 400}


@pytest.mark.parametrize("name", FUZZERS)
def test_random_input_breaks_no_parser(name, workspace):
    write(workspace, dict.fromkeys(FILES, ""))
    found = [bool(FUZZERS[name](Random(seed), workspace)) for seed in range(CASES.get(name, 200))]
    assert sum(found) > len(found) / 20, "too few cases get as far as a result"
