import os

import pytest

from tests.support import browser as browsers


# Not for the session, since Playwright holds the thread's event loop while it is open.
@pytest.fixture(scope="package")
def browser():
    try:
        with browsers.chromium() as launched:
            yield launched
    except browsers.NoBrowserError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


@pytest.fixture
def visit(browser, site):
    """Signs a new browser in. The test fails if its page has logged an error."""
    visitors = []

    def signed_in(**device):
        visitors.append(browsers.visit(browser, site, **device))
        return visitors[-1]

    yield signed_in
    for it in visitors:
        it.close()


@pytest.fixture
def you(daemon, visit):
    return visit()


@pytest.fixture(params=["desk", "phone"])
def anywhere(request, daemon, visit):
    return visit(**(browsers.PHONE if request.param == "phone" else browsers.DESK))
