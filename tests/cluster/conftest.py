from tests.support.hosts import lab  # noqa: F401
