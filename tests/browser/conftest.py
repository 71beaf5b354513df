import os

import pytest

from crawler.browser.chromium import find_program


@pytest.fixture
def chromium():
    if not (program := find_program(True)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    return program
