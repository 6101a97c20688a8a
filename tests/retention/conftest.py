from tests.support.inline import client  # noqa: F401
