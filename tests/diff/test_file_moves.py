"""When a file of another package is a deleted file, moved."""

import pytest
from support import guard, proto, write

NAMES = ("Crate", "Lid", "Bay", "Dock")


def messages(names, kind):
    return " ".join(f"message {name} {{ {kind} qty = 1; }}" for name in names)


@pytest.mark.parametrize(
    ("path", "shared", "is_move"),
    [
        ("yard/stock.proto", 1, False),
        ("yard/stock.proto", 2, False),
        ("yard/stock.proto", 3, True),
        ("yard/depot.proto", 1, True),
    ],
)
def test_it_takes_most_of_the_names_or_the_same_base_name(tmp_path, path, shared, is_move):
    write(tmp_path / "old", {"depot/depot.proto": proto(messages(NAMES, "int64"))})
    write(tmp_path / "new", {path: proto(messages(NAMES[:shared], "string"), package="yard")})
    rules = guard(tmp_path, "compare", "old", "new", "--format", "json").rules
    assert rules.count("field-type-changed") == (shared if is_move else 0)
    assert ("file-deleted" in rules) != is_move
