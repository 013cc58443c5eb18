"""The pytest plugin. Every pytest run in the environment loads it, so it imports nothing."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    import pytest


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "golden: decodes one of proto-guard's golden fixtures")


def pytest_itemcollected(item: pytest.Item) -> None:
    if getattr(getattr(item, "function", None), "decodes_golden_fixtures", False):
        item.add_marker("golden")
