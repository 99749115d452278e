from tests.hosts import lab  # noqa: F401
