"""Times `proto-guard replay` on small messages in each form, beside parsing each twice, in CPU seconds. Needs POSIX."""

import argparse
import base64
import compileall
import gzip
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import Job, measure

import proto_guard

GUARD = str(Path(sys.executable).with_name("proto-guard"))
SCHEMA = """edition = "2023";
message Order { int64 id = 1; bytes note = 2; repeated Line lines = 3; map<string, int64> stock = 4; }
message Line { int64 qty = 1; string sku = 2; }
"""
# id: 5000000000 note: "\xff" lines { qty: 5000000000 sku: "a" } lines { qty: 2 sku: "b" } stock { "a": 5000000000 }
ORDER = bytes.fromhex("0880e497d012 1201ff 1a090880e497d012120161 1a050802120162 22090a01611080e497d012")
EDITS = {
    "nothing hurt": ("int64 id", "uint64 id"),
    "a field changes": ("int64 id", "int32 id"),
    "a list's field changes": ("int64 qty", "int32 qty"),
    "a map's value changes": ("string, int64", "string, int32"),
    "all refused: UTF-8": ("bytes note", "string note"),
    "all refused: required": ("sku = 2;", "sku = 2; bool gift = 3 [features.field_presence = LEGACY_REQUIRED];"),
}
SIZE = len(ORDER)
BASE64 = base64.b64encode(ORDER)
JSON = b'{"id": "5000000000"}'  # small, so that splitting the stream counts for as much as it can
# A file's name, with the flags that read it and the bytes of one message.
FORMS = {
    "delimited": ("--delimited", bytes([SIZE]) + ORDER),
    "grpc": ("--framing grpc", SIZE.to_bytes(5, "big") + ORDER),
    "grpc.gz": ("--framing grpc", SIZE.to_bytes(5, "big") + ORDER),
    "length32": ("--framing length32", SIZE.to_bytes(4, "big") + ORDER),
    "confluent": ("--framing length32 --confluent", (SIZE + 6).to_bytes(4, "big") + b"\0\0\0\0\1\0" + ORDER),
    "tfrecord": ("--framing tfrecord", SIZE.to_bytes(8, "little") + bytes.fromhex("734fe300") + ORDER + bytes(4)),
    "base64": ("--framing base64", BASE64 + b"\n"),
    "hex": ("--framing hex", ORDER.hex().encode() + b"\n"),
    "base64-at-key": ("--at value", b'{"value": "%s"}\n' % BASE64),
    "json-lines.jsonl": ("", JSON + b"\n"),
    "json-stream": ("--framing json", JSON + b"\n"),
    "json-array": ("--framing json", JSON),
    "json-at-key": ("--at value", b'{"value": %s}\n' % JSON),
}
PARSE_JSON_TWICE = """
import sys
from google.protobuf.json_format import Parse
from order_pb2 import Order
for line in open(sys.argv[1]):
    Parse(line, Order())
    Parse(line, Order())
"""
PARSE_TWICE = """
import sys
from order_pb2 import Order
data, start = open(sys.argv[1], "rb").read(), 0
while start < len(data):
    end = start + 1 + data[start]
    message, start = data[start + 1 : end], end
    Order.FromString(message)
    Order.FromString(message)
"""


def prepare(root: Path) -> None:
    (root / "order.proto").write_text(SCHEMA)
    git = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    for command in (
        [*git, "init", "-q"],
        [*git, "add", "order.proto"],
        [*git, "commit", "-qm", "Add the schema"],
        [sys.executable, "-m", "grpc_tools.protoc", "-I.", "--python_out=.", "order.proto"],
    ):
        subprocess.run(command, cwd=root, check=True)


def write(root: Path, form: str, count: int) -> str:
    """In pieces, because a child's peak memory starts from its parent's."""
    name, message = f"{count}-{form}", FORMS[form][1]
    start, between, end = (b"[", b",", b"]") if form == "json-array" else (b"", b"", b"")
    with (gzip.open if form.endswith(".gz") else open)(root / name, "wb") as stream:
        stream.write(start + message)
        for done in range(1, count, 1000):
            stream.write((between + message) * min(1000, count - done))
        stream.write(end)
    return name


def cost(root: Path, command: list[str], status: int = 0) -> tuple[float, float]:
    """CPU seconds and megabytes."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    [figure] = measure([Job([command], (status,))], root, runs=1)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, figure.megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=1_000_000)
    count = parser.parse_args().messages
    compileall.compile_dir(Path(proto_guard.__file__).parent, quiet=1)
    cases = [("delimited", edit) for edit in EDITS] + [(form, "a field changes") for form in list(FORMS)[1:]]
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        prepare(root)
        binary, _ = cost(root, [sys.executable, "-c", PARSE_TWICE, write(root, "delimited", count)])
        json, _ = cost(root, [sys.executable, "-c", PARSE_JSON_TWICE, write(root, "json-stream", count)])
        print(f"{'form':<18}{'edit':<24}{'replay s':>10}{'twice s':>9}{'ratio':>7}{'MB':>5}{'MB for a tenth':>16}")
        for form, edit in cases:
            (root / "order.proto").write_text(SCHEMA.replace(*EDITS[edit]))
            # JSON refuses what does not fit, so its edit is one that changes a value.
            if is_json := form.startswith("json"):
                (root / "order.proto").write_text(SCHEMA.replace("int64 id", "int64 key"))
            command, status = [GUARD, "replay", "--message", "Order", *FORMS[form][0].split()], edit != "nothing hurt"
            seconds, megabytes = cost(root, [*command, write(root, form, count)], status)
            _, tenth = cost(root, [*command, write(root, form, count // 10)], status)
            twice = json if is_json else binary
            figures = f"{seconds:>10.1f}{twice:>9.1f}{seconds / twice:>7.1f}{megabytes:>5.0f}{tenth:>16.0f}"
            print(f"{form:<18}{edit:<24}{figures}", flush=True)


if __name__ == "__main__":
    main()
