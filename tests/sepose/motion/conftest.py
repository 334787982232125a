"""These tests run with no torch and no OpenMMLab, so the fixtures that prepare those do nothing."""

import pytest


@pytest.fixture(scope="session")
def _without_repeated_chores():
    pass


@pytest.fixture
def _mmpose_scope():
    pass
