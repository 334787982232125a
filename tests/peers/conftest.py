"""Our exports, read by the tools that they are for. `make test-peers` installs those."""

import pytest

from tests.sepose.motion.conftest import _mmpose_scope, _without_repeated_chores  # noqa: F401


@pytest.fixture(autouse=True)
def _apart(tmp_path, monkeypatch):
    """The tools write logs in the working folder and the home folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
