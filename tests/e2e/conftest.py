import pytest

from harness import Workshop


@pytest.fixture
def shop(tmp_path):
    """Builds and runs programs in a folder of the test's own."""
    return Workshop(tmp_path)
