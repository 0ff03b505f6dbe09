import pytest

from tests.web.site import running


@pytest.fixture
def site(tmp_path):
    with running(tmp_path) as client:
        yield client
