"""The names in gRPC's stubs."""

import pytest
from verdicts import compare, file, write_sides

LANGUAGES = ("go", "java", "cpp", "csharp", "python")
FIRST = 'option go_package = "example.com/depot"; option java_multiple_files = true; '


def rpc(name, request="Crate", response="Crate"):
    return f"rpc {name}({request}) returns ({response});"


def dock(more="", beside=""):
    rpcs = rpc("Load") + rpc("GetUrl") + rpc("Watch", response="stream Crate")
    return f"{FIRST}message Crate {{ }} message Lid {{ }} service Dock {{ {rpcs} «|{more}» }} «|{beside}»"


def shed(body, name="shed"):
    return f"{file(f'{name}.proto')}{FIRST}{body}"


CASES = {
    "a new RPC": (dock(rpc("Unload") + rpc("AsyncLoad") + rpc("Dock")), ""),
    "no service": (f"{FIRST}message Dock {{ }} «|message DockClient {{ }} message DockGrpc {{ }}»", ""),
    "the client": (dock(beside="message DockClient { }"), "go"),
    "the client's constructor": (dock(beside="service NewDock { }"), "go"),
    "with gogoproto": ('import "gogoproto/gogo.proto"; ' + dock(beside="message DockClient { }"), "go"),
    "a stream": (dock(beside="message Dock_WatchServer { }"), "go"),
    "no stream": (dock(beside="message Dock_LoadServer { } message DockStub { } message DockBase { }"), ""),
    "Java's class": (dock(beside="message DockGrpc { }"), "java"),
    "a new type in another file": (dock() + shed("«|message RegisterDockServer { }»"), "go"),
    "a new service in another file": (
        f"{FIRST}message GateClient {{ }} message GateGrpc {{ }}" + shed("«|service Gate { }»"),
        "go java",
    ),
    "an output file": (dock(beside=shed("", "depot_grpc")), "go"),
    "an outer class": (dock(beside=shed("", "dock_grpc")), "java"),
    "RPCs that are spelled alike": (dock(rpc("get_url")), "go java"),
    "RPCs that differ in case": (dock(rpc("GetURL")), "java"),
    "a getter's name": (dock(rpc("GetLoadMethod")), "java"),
    "Async with the same request": (dock(rpc("LoadAsync")), "csharp"),
    "Raw with the same request": (dock(rpc("LoadRaw")), "cpp"),
    "overloads": (dock(rpc("LoadAsync", "Lid") + rpc("LoadRaw", "stream Crate") + rpc("WatchAsync")), ""),
    "an RPC named like its class": (dock(rpc("DockClient") + rpc("Stub")), "cpp csharp"),
    "a service named like its member": (dock(beside="service Service { } service Descriptor { }"), "cpp csharp"),
    "keywords": (dock(rpc("None") + rpc("Null") + rpc("New")), "java python"),
    "a service hides another's stub": (dock(beside="service DockStub { }"), "python"),
}


@pytest.mark.parametrize(("schema", "broken"), CASES.values(), ids=CASES)
def test_stubs(tmp_path, schema, broken):
    write_sides(tmp_path, schema)
    findings = compare(tmp_path, *(f"--language={language}" for language in LANGUAGES))
    assert sorted(language for finding in findings for language in finding["languages"]) == broken.split()
