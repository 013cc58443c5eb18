"""New routes: which of them compete with an old one, and how a changelog tells of them."""

import itertools
import json
import re

import pytest
from support import proto
from verdicts import compare, write_sides

from proto_guard.rules.url_patterns import Pattern, covers, fixed_words, shared

API = 'import "google/api/annotations.proto"; import "google/api/client.proto"; import "google/protobuf/empty.proto";\n'
EMPTY = "google.protobuf.Empty"


def rpc(name, *routes):
    main, *others = (f'{method}: "{path}"' for method, path in map(str.split, routes))
    more = "".join(f" additional_bindings {{ {other} }}" for other in others)
    return f"rpc {name}({EMPTY}) returns ({EMPTY}) {{ option (google.api.http) = {{ {main}{more} }}; }}\n"


def service(name, *rpcs, host=""):
    option = f'option (google.api.default_host) = "{host}";\n' * bool(host)
    return f"service {name} {{\n{option}{''.join(rpcs)}}}\n"


def schema(*services, package="depot"):
    return proto(API + "".join(services), package=package)


def taken(findings):
    """The severity by the RPC that takes a route."""
    return {it["change"].split()[-1]: it["severity"] for it in findings if it["rule"] == "http-route-taken"}


# The old route, the new one, and the finding. Each row gets a prefix of its own.
PAIRS = {
    "Same": ("get /{id}", "get /{other=*}", "error"),
    "SameInOneVariable": ("get /a/{id}/b/{key}", "get /{name=a/*/b/*}", "error"),
    "SameVerb": ("post /{id}:move", "post /{key}:move", "error"),
    "OneForMany": ("get /{name=**}", "get /{id}", "error"),
    "LiteralForWildcard": ("get /{id}", "get /latest", "warning"),
    "LiteralBelowMany": ("get /{name=**}", "get /{id}/tags", "warning"),
    "LiteralAfterMany": ("get /{name=**}", "get /{name=**}/tags", "warning"),
    "ManyWithoutItsLiteral": ("get /{name=**}/tags", "get /{name=**}", "warning"),
    "Crossing": ("get /{id}/tags", "get /all/{tag}", "warning"),
    "WildcardAfterLiteral": ("get /latest", "get /{id}", "warning"),
    "ManyAfterOne": ("get /{id}", "get /{name=**}", "warning"),
    "CrossingBehindTheOld": ("get /all/{tag}", "get /{id}/tags", None),
    "OtherMethod": ("get /{id}", "delete /{id}", None),
    "OtherLiteral": ("get /{name=a/*}", "get /{name=b/*}", None),
    "Deeper": ("get /{id}", "get /{id}/tags", None),
    "VerbBesideWildcard": ("get /{id}", "get /{id}:peek", None),
    "OtherVerb": ("post /{id}:move", "post /{id}:copy", None),
    "Collection": ("get /{name=a/**}", "get /a", None),
}


@pytest.mark.parametrize("imports", [API, 'import "absent.proto"; import "google/protobuf/empty.proto";'])
def test_which_routes_compete(tmp_path, imports):
    rpcs = []
    for name, (old, new, _) in PAIRS.items():
        rpcs += [rpc(f"Old{name}", old.replace(" ", f" /{name}")), f"«|{rpc(name, new.replace(' ', f' /{name}'))}»"]
    write_sides(tmp_path, imports + service("Dock", *rpcs))
    assert taken(compare(tmp_path)) == {name: row[2] for name, row in PAIRS.items() if row[2]}


def test_only_what_is_new_and_meets_what_was_served_counts(tmp_path):
    rpcs = [
        f"«|{rpc('WildcardFirst', 'get /a/{id}')}»" + rpc("Literal", "get /a/latest"),
        f"«|{rpc('BothNew', 'get /b')}{rpc('BothNewToo', 'get /b')}»",
        rpc("Kept", "get /c/{id}") + rpc("Respelt", "get /c/{«id|key»}"),
        rpc("Item", "get /d/{id}") + f"«{rpc('Was', 'get /d/latest')}|{rpc('Renamed', 'get /d/latest')}»",
        rpc("Giver", "get /«e|e2»") + rpc("Heir", "get /«e3|e»"),
        rpc("Tags", "get /f/tags") + rpc("Widened", "get /f/{name=«*|**»}"),
        f"«{rpc('Own', 'get /g/{id}')}|{rpc('Own', 'get /g/{id}', 'get /g/latest')}»",
        rpc("First", "get /h") + f"«{rpc('Bound', 'get /h2')}|{rpc('Bound', 'get /h2', 'get /h')}»",
        rpc("Grown", "get /i/{name=«a|*»/*}") + f"«|{rpc('TakesOfGrown', 'get /i/a/{id}')}»",
    ]
    write_sides(tmp_path, API + service("Dock", *rpcs))
    assert taken(compare(tmp_path)) == {"Bound": "error", "TakesOfGrown": "warning"}


def test_routes_in_other_files_count_where_one_server_may_serve_both(repo):
    hosted = service("Dock", rpc("Get", "get /crates/{id}"), host="a.example")
    split = service("Yard", rpc("Count", "get /yards")).replace('"/yards"', '"/ya" "rds"')
    repo.commit({
        "v1/dock.proto": schema(hosted, package="depot.v1"),
        "yard.proto": schema(split, package="yard"),
        **{f"far/{it}.proto": schema(service(it, rpc("Get", f"get /{it}/{{id}}")), package="far") for it in "ABC"},
    })  # fmt: skip

    def rival(name, package, host="", route="get /crates/{id}", method=None):
        return {f"{name}.proto": schema(service(name, rpc(method or f"{name}Rpc", route), host=host), package=package)}

    repo.write(
        rival("SameHost", "audit", "a.example:443")
        | rival("Twin", "twin", "a.example", method="Get")
        | rival("SamePackage", "depot.v1")
        | rival("OtherHost", "depot.v1", "b.example")
        | rival("NextVersion", "depot.v2beta", "a.example")
        | rival("Stranger", "stranger")
        | rival("NoHosts", "other", route="get /yards")
        | {"copy/yard.proto": schema(split.replace("Count", "Copied"), package="yard")}
        | {"copy/moved.proto": schema(service("Moved", rpc("Moved", "get /yards")), package="yard")}
    )

    findings = repo.check().findings
    warned = dict.fromkeys(["Get", "SamePackageRpc", "NoHostsRpc"], "warning")
    assert taken(findings) == {"SameHostRpc": "error", **warned}
    [error] = [it for it in findings if it["severity"] == "error"]
    assert (error["symbol"], error["path"]) == ("depot.v1.Dock.Get", "SameHost.proto")
    assert "duplicates a route of Get in v1/dock.proto" in error["message"]
    assert re.search(r"work tree: .* compiled 11 of 14 files", "".join(repo.guard("check", "--verbose")[1:]))


def test_a_taken_route_blocks_if_it_has_shipped_and_can_be_waived(repo):
    def hosted(name, *rpcs):
        return {f"{name}.proto": schema(service(name, *rpcs, host="a.example"))}

    repo.commit(hosted("Dock", rpc("Get", "get /a")) | hosted("Audit"))
    repo.git("switch", "-qc", "topic")
    repo.commit(hosted("Yard", rpc("Get", "get /b")))
    repo.write(hosted("Audit", rpc("Shipped", "get /a"), rpc("Unshipped", "get /b")))
    assert taken(repo.check().findings) == {"Shipped": "error", "Unshipped": "warning"}

    assert repo.guard("accept", "--reason", "Dock is switched off").code == 0
    assert repo.check().code == 0


def test_a_new_route_is_an_addition(repo):
    repo.commit({"depot.proto": schema(service("Dock", rpc("Get", "get /a/{id}")))})
    repo.write({"depot.proto": schema(service("Dock", rpc("Get", "get /a/{id=*}")))})
    assert json.loads(repo.guard("diff", "--format", "json").out)["bump"] == "patch"

    repo.write({"depot.proto": schema(service("Dock", rpc("Get", "get /a/{id}", "get /b"), rpc("Put", "put /c")))})
    entry = json.loads(repo.guard("diff", "--format", "json").out)
    assert entry["bump"] == "minor"
    assert sorted(change["message"] for change in entry["added"]) == [
        f"RPC depot.Dock.Put was added (takes {EMPTY}, returns {EMPTY}, serves PUT /c)",
        "route GET /b of depot.Dock.Get was added",
    ]


def test_patterns_agree_with_the_requests_that_they_match():
    def sequences(items, longest):
        return [it for length in range(1, longest + 1) for it in itertools.product(items, repeat=length)]

    urls = ["".join(url) for url in sequences("abx", 6)]
    matches = {}
    for segments in sequences(["a", "b", "*", "**"], 3):
        expression = re.compile("".join({"*": ".", "**": ".+"}.get(it, it) for it in segments))
        matches[Pattern(segments, "")] = set(filter(expression.fullmatch, urls))
    for pattern, matched in matches.items():
        assert all(url[place] == word for place, word in fixed_words(pattern) for url in matched), pattern
    for one, other in itertools.product(matches, repeat=2):
        both, example = matches[one] & matches[other], shared(one, other)
        assert "".join(example.segments).replace("*", "x") in both if example else not both
        if "**" not in one.segments[:-1] + other.segments[:-1] and one.segments[-2:] != ("*", "**"):
            assert covers(one, other) == (matches[other] <= matches[one]), (one, other)
