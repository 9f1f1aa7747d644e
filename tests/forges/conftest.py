import pytest

from tests.support.forges import GitHub, GitLab


@pytest.fixture(params=[GitHub, GitLab])
def forge(request, site):
    with request.param() as made:
        made.connect(site)
        yield made


@pytest.fixture
def github(site):
    with GitHub() as made:
        made.connect(site)
        yield made


@pytest.fixture
def gitlab(site):
    with GitLab() as made:
        made.connect(site)
        yield made
