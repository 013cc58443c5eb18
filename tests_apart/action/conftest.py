from tests.conftest import plain_environment  # noqa: F401  (a fixture)
