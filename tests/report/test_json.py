"""Every command's JSON is well formed, whatever a file is called."""

import json
import os

import pytest
from support import proto


@pytest.mark.parametrize("command", ["check", "diff", "matrix"])
def test_a_file_name_that_is_not_utf8_leaves_no_lone_surrogate(repo, command):
    name = os.fsdecode(b"caf\xe9.proto")
    try:
        repo.commit({name: proto("message Crate { } service Dock { rpc Load(Crate) returns (Crate); }")}, tag="v1")
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    repo.commit({name: None, "b.proto": proto("")}, tag="v2")
    baseline = () if command == "matrix" else ("--against", "v1")

    document = json.loads(repo.guard(command, *baseline, "--format", "json").out)

    assert rb"caf\\udce9.proto" in json.dumps(document, ensure_ascii=False).encode()
