import re

import pytest

from tests.fuzz import finding, findings
from tests.fuzz_targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_mutated_input_neither_crashes_nor_hangs_a_parser(name):
    assert findings(name, 400) == []


def test_the_fuzzer_notices_a_crash_and_a_hang():
    assert "UnicodeDecodeError" in finding(bytes.decode, b"\xff").report
    assert "Hang" in finding(re.compile(rb"(a+)+b").match, b"a" * 40, seconds=0.05).report
