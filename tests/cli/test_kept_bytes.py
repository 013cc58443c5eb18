"""An edit keeps the bytes that were there, or is refused."""

import pytest

from proto_guard.edits.changelog import prepend_entry
from proto_guard.errors import CannotJudge
from proto_guard.waivers.tables import add_allow_entries

MIXED = "## 1.0\n- Größe\n".encode() + b"- caf\xe9\n"
LONE_SURROGATE = "\ufeff# \ud800\n".encode("utf-16-le", "surrogatepass")
WAIVER = {"rule": "field-deleted", "symbol": "a.A.a", "reason": "gone"}


def test_a_changelog_with_a_stray_byte_takes_an_entry_that_fits():
    assert prepend_entry("LOG", MIXED, "## 1.1\n") == b"## 1.1\n\n" + MIXED


@pytest.mark.parametrize(
    ("data", "entry", "said"),
    [
        (MIXED, "## 春\n", "LOG is not valid UTF-8, so it cannot hold 春"),
        (LONE_SURROGATE, "## 1.1\n", "LOG is not valid UTF-16-LE"),
        (b"", "## \udce9\n", "LOG cannot hold"),
    ],
)
def test_a_changelog_is_not_encoded_anew(data, entry, said):
    with pytest.raises(CannotJudge, match=said):
        prepend_entry("LOG", data, entry)


@pytest.mark.parametrize("data", [LONE_SURROGATE, b"# one\r\n# two\nallow = []\r\n"])
def test_settings_are_not_encoded_anew(data):
    with pytest.raises(CannotJudge, match=r"proto-guard\.toml"):
        add_allow_entries("proto-guard.toml", data, [WAIVER])
