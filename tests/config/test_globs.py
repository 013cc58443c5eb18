"""What a pattern in `exclude` or `paths` matches."""

import sys
import time

import pytest
from support import proto, run

from proto_guard.config.globs import Globs


@pytest.mark.parametrize(
    ("pattern", "matched", "unmatched"),
    [
        ("vendor", ["vendor", "vendor/a", "x/vendor/y/a"], ["vendors/a", "xvendor"]),
        ("/vendor", ["vendor/a"], ["x/vendor/a"]),
        ("./vendor", ["vendor/a"], ["x/vendor/a"]),
        (".", ["a", "x/a"], []),
        ("./", ["a", "x/a"], []),
        ("/", [], ["a", "x/a"]),
        ("bin*/", ["bin/a", "x/bins/y/a"], ["bin.proto", "x/bin"]),
        ("api/*/", ["api/x/a"], ["api/a"]),
        ("api/**/", ["api/x/a"], ["api/a"]),
        ("api/*", ["api/a", "api/x/a"], ["api", "x/api/a"]),
        ("api/**", ["api/a", "api/x/a"], ["api"]),
        ("api/**/a", ["api/a", "api/x/y/a"], ["api/xa"]),
        ("api/**.proto", ["api/a.proto", "api/x/y/a.proto"], ["a.proto"]),
        ("a**b", ["ab", "axb", "ax/y/zb"], ["ba"]),
        ("a**/b", ["ab", "a/b", "ax/y/b"], ["axb"]),
        ("a?b", ["axb"], ["a/b", "ab"]),
        ("v[1-3]", ["v2"], ["v4"]),
        ("a[!x]b", ["ayb"], ["axb", "a/b"]),
        ("[^a]", ["[^a]"], ["b", "a"]),
        ("a[", ["a["], ["a"]),
        ("!a", ["!a"], ["a", "b"]),
        ("#a", ["#a"], ["a"]),
        ("a ", ["a "], ["a"]),
    ],
)
def test_what_a_pattern_matches(pattern, matched, unmatched):
    globs = Globs([pattern])
    assert [path for path in matched + unmatched if path in globs] == matched


def test_no_pattern_takes_back_another():
    assert "x/a" in Globs(["x", "!x/a"])


@pytest.mark.parametrize(
    ("pattern", "path"),
    [("**/" * 12 + "x", "a/" * 25 + "b"), ("**/a/" * 3 + "x", "a/" * 50 + "b"), ("*a" * 4 + "*", "aaa" + "b" * 200)],
)
def test_an_accepted_pattern_fails_quickly(pattern, path):
    globs, start = Globs([pattern]), time.process_time()
    assert path not in globs
    assert time.process_time() - start < 1


@pytest.mark.parametrize("pattern", ["**/a/" * 4 + "x", "*a" * 5, "*a" * 4 + "*/", "*a*/" * 4 + "x", "**a" * 4])
def test_a_pattern_that_could_take_minutes_is_refused(repo, pattern):
    repo.commit({"a.proto": proto(""), "proto-guard.toml": f'exclude = ["{pattern}"]'})
    result = repo.check()
    assert result.code == 2
    assert f'exclude has a bad pattern: "{pattern}" has more than 3 ambiguous wildcards' in result.err


@pytest.mark.parametrize(("pattern", "code"), [("bin*/", 1), ("bin*", 0), ("api\\bin.proto", 0)])
def test_exclude_hides_only_what_it_matches(repo, pattern, code):
    repo.commit({"api/bin.proto": proto("message Bin { }"), "proto-guard.toml": f"exclude = ['{pattern}']"})
    repo.write({"api/bin.proto": proto("")})
    assert repo.check().code == code


@pytest.mark.parametrize(("patterns", "imported"), [("[]", False), ('["vendor"]', True)])
def test_only_a_run_with_patterns_pays_for_the_library(repo, patterns, imported):
    repo.commit({"a.proto": proto(""), "proto-guard.toml": f"exclude = {patterns}"})
    repo.write({"a.proto": proto("message Bin { }")})
    result = run(repo.root, sys.executable, "-X", "importtime", "-m", "proto_guard", "check")
    assert (result.code, "pathspec" in result.err) == (0, imported)
