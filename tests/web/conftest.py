import pytest

pytest.importorskip("aiohttp", reason="the web extra is not installed")


@pytest.fixture
def site(tmp_path):
    from tests.web.site import running

    with running(tmp_path) as client:
        yield client
