"""What a verdict says beside its findings."""

from support import guard, proto, write

OVERRIDE = '[[override]]\npaths = ["admin/**"]\nlevel = "wire"'


def test_the_summary_names_each_level_that_was_used(repo):
    job, item = proto("message Job { }"), proto("message Item { oneof a { int32 id = 1; } }")
    repo.commit({"admin/a.proto": job, "public/b.proto": item, "proto-guard.toml": OVERRIDE})
    repo.write({"admin/a.proto": f"{job}// a comment"})
    assert repo.guard("check").out.endswith("level wire)\n")
    repo.write({"public/b.proto": item.replace("oneof a", "oneof b")})
    assert repo.guard("check").out.endswith("levels wire and source)\n")
    assert repo.guard("check", "public").out.endswith("level source)\n")


def test_only_a_stricter_break_is_listed_as_one(tmp_path):
    old = proto("message Item { string sku = 1 [deprecated = true]; string tag = 2; }")
    write(tmp_path, {"old.proto": old, "new.proto": proto("message Item { string sku = 1; string label = 2; }")})
    report = guard(tmp_path, "compare", "old.proto", "new.proto", "--level", "wire", "--format", "markdown").out
    stricter, safe = report.split("### Breaking only at a stricter level")[1].split("### Safe changes")
    assert "renamed" in stricter and "deprecated" not in stricter
    assert "no longer deprecated" in safe and "renamed" not in safe
