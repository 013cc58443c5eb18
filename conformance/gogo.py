"""Compares the verdicts on gogoproto with what protoc-gen-gogo generates: `python -m conformance.gogo --help`."""

import argparse
import difflib
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import proto_guard
from conformance import toolchains
from conformance.apis import Api
from conformance.gogo_edits import SUPPORT, WELL_KNOWN, edits_of

_INSTALL = "apt-get install gogoprotobuf golang-github-gogo-protobuf-dev golang-go protobuf-compiler libprotobuf-dev"
_GOPATH = Path(os.environ.get("PROTO_GUARD_GOGO_GOPATH", "/usr/share/gocode"))
_RUNTIME = "github.com/gogo/protobuf"
_BY_HAND = re.compile(
    r"\w+\.(String|Marshal|MarshalTo|MarshalToSizedBuffer|Unmarshal|Size)\(\)|Err\w+Yard$"
)  # those come with Unmarshal
_CLASH = re.compile("redeclared|already declared|field and method with the same name")
_COLUMNS = ("found", "warned", "missed", "passed", "false alarm", "options misused")


def generate(folder, text):
    """Returns the generator's complaints."""
    folder.mkdir()
    (folder / "yard.proto").write_text(text)
    (folder / "support.go").write_text(SUPPORT)
    mapped = ",".join(f"Mgoogle/protobuf/{it}.proto={_RUNTIME}/types" for it in WELL_KNOWN)
    plugin = f"--plugin={toolchains.require('protoc-gen-gogo', _INSTALL)}"
    roots = (f"-I{root}" for root in (folder, _GOPATH / "src" / _RUNTIME))
    command = [toolchains.require("protoc", _INSTALL), *roots, plugin, f"--gogo_out={mapped}:{folder}", "yard.proto"]
    done = subprocess.run(command, capture_output=True, text=True)
    return [done.stderr.strip()] if done.returncode else []


class Builder:
    def __init__(self, scratch):
        self._folders = (scratch / f"go{number}" for number in itertools.count())
        self._lister = scratch / "lister"
        self._environment = os.environ | {"GO111MODULE": "off", "GOPATH": str(_GOPATH), "CGO_ENABLED": "0"}
        self._environment["GOCACHE"] = str(toolchains.HOME / "gogo-cache")
        source = Path(__file__).parent / "apis/gogo_lister/main.go"
        toolchains.run(toolchains.require("go", _INSTALL), "build", "-o", self._lister, source, env=self._environment)

    def apis(self, texts):
        """By text. A schema that the generator refuses has no names."""
        folders = {text: next(self._folders) for text in texts}
        complaints = [generate(folder, text) for text, folder in folders.items()]
        listed = map(json.loads, toolchains.run(self._lister, *folders.values(), env=self._environment).splitlines())
        return {
            text: Api(refusal, None) if refusal else Api(it["errors"], set(it["names"]))
            for text, refusal, it in zip(folders, complaints, listed, strict=True)
        }


def findings_of(old, new, folder, vendored):
    for side, text in (("old", old), ("new", new)):
        (folder / side / "gogoproto").mkdir(parents=True)
        (folder / side / "yard.proto").write_text(text)
        if vendored:
            shutil.copy(_GOPATH / "src" / _RUNTIME / "gogoproto/gogo.proto", folder / side / "gogoproto")
    return proto_guard.compare(folder / "old", folder / "new", languages=["go"]).findings


def outcome(old, new, findings):
    """With what really broke. Options that do not go together are not modelled, but what they take away is."""
    if new.names is None:
        return "options misused", new.errors
    broken = [*filter(_CLASH.search, new.errors), *sorted(old.names - new.names)]
    blocks = any(finding.severity == "error" for finding in findings)
    if not broken:
        return "false alarm" if blocks else "options misused" if new.errors else "passed", new.errors
    if blocks:
        return "found", broken
    return "warned" if findings and all(map(_BY_HAND.match, broken)) else "missed", broken


def show(what, old, new, real, findings):
    print(f"--- {what}")
    print("\n".join(line for line in difflib.ndiff(old.splitlines(), new.splitlines()) if not line.startswith("?")))
    for line in (*(f"real: {it}" for it in real[:4]), *(f"ours: {it.headline}" for it in findings)):
        print(line[:300])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=600)
    parser.add_argument("--seed", type=int, default=0, help="of the first schema; each schema gets ten edits")
    arguments = parser.parse_args()
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        builder = Builder(Path(folder))
        # About half of the schemas do not compile to begin with, and are left out.
        drawn = dict(map(edits_of, range(arguments.seed, arguments.seed + arguments.edits // 4 + 5)))
        apis = builder.apis(drawn)
        pairs = [(old, new) for old in drawn if not apis[old].errors for new in drawn[old]][: arguments.edits]
        apis |= builder.apis([new for _, new in pairs])
        for number, (old, new) in enumerate(pairs):
            findings = findings_of(old, new, Path(folder) / str(number), vendored=number % 2)
            what, real = outcome(apis[old], apis[new], findings)
            counts[what] += 1
            if what in ("missed", "false alarm"):
                show(what, old, new, real, findings)
    print(f"| {' | '.join(_COLUMNS)} |\n{'|---' * len(_COLUMNS)}|")
    print(f"| {' | '.join(str(counts[column]) for column in _COLUMNS)} |")
    return int(bool(counts["missed"] or counts["false alarm"] or not pairs))


if __name__ == "__main__":
    sys.exit(main())
