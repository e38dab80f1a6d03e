"""Servers and sites that the tests start on loopback."""

import pytest

pytest.register_assert_rewrite("tests.support.crawls")
