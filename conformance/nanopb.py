"""Holds the nanopb rules to its real generator and runtime: python -m conformance.nanopb --edits 500

Both sides of each pair are generated and compiled. Limits are found by decoding, and names by reading the headers.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from conformance.nanopb_edits import FIELDS, pair
from conformance.toolchains import require, run

DEFINITIONS = Path("/usr/lib/python3/dist-packages/proto/nanopb.proto")
SIDES = ("old", "new")
TIGHTENED, LOOSENED, CODE = "nanopb-limit-tightened", "nanopb-limit-loosened", "nanopb-code-changed"
_INTEGERS = [2 ** (bits - 2) + 1 for bits in (8, 16, 32, 64)]  # each needs that width, with or without a sign


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def probes(number, kind):
    """Messages with only this field, each with the integer that it holds, if any."""
    if kind.endswith(("string", "bytes")):
        items = [(varint(number << 3 | 2) + varint(size) + b"x" * size, None) for size in range(14)]
    elif "int" in kind:
        items = [(varint(number << 3) + varint(2 * it if kind == "sint32" else it), it) for it in _INTEGERS]
    else:
        return []
    return [(data * count, value) for data, value in items for count in range(1, 6 if "repeated" in kind else 2)]


def generate(folder, seeds):
    """Returns each header's text."""
    protoc = require("protoc", "install Debian's nanopb and libnanopb-dev")
    (folder / "c").mkdir()
    names = [f"p{seed}.proto" for seed in seeds]
    run(protoc, "-I.", f"-I{DEFINITIONS.parent}", "--nanopb_out=-q:c", *names, cwd=folder)
    return {seed: (folder / f"c/p{seed}.pb.h").read_text() for seed in seeds}


def decode(folder, headers):
    """What each probe gives, by seed and field."""
    types, questions = [], []
    for seed, header in headers.items():
        for message, fields in (("Crate", FIELDS), ("Note", {"tag": FIELDS["tag"]})):
            for name in re.findall(rf"extern const pb_msgdesc_t (\w*{message}{seed}_msg);", header):
                for field, (number, kind) in fields.items():
                    key = seed, f"{message}{seed}.{field}"
                    questions += ((key, f"{len(types)} {number} {data.hex()}\n") for data, _ in probes(number, kind))
                types.append(f"&{name}")
    includes = "".join(f'#include "p{seed}.pb.c"\n' for seed in headers)
    (folder / "c/messages.h").write_text(f"{includes}const pb_msgdesc_t *MESSAGES[] = {{{', '.join(types)}}};\n")
    source = Path(__file__).with_name("nanopb_reader.c")
    run("gcc", "-w", "-I.", source, "-lprotobuf-nanopb", "-o", "reader", cwd=folder / "c")
    lines = run(folder / "c/reader", input="".join(line for _, line in questions)).split()
    answers = defaultdict(list)
    for (key, _), line in zip(questions, lines, strict=True):
        answers[key].append(line)
    return answers


def limit_verdict(field, old, new, is_generated):
    number, kind = FIELDS[field]
    lost = gained = False
    for (_, value), before, after in zip(probes(number, kind), old, new, strict=True):
        if value and value >= 2**32 and "32" in kind and "passed" in (before, after):
            continue  # only a widened nanopb field writes this
        took, takes = (answer in ("passed", "stored", str(value)) for answer in (before, after))
        lost |= took and not takes
        gained |= takes and not took and is_generated
    return TIGHTENED if lost else LOOSENED if gained else None


def declarations(header):
    """What code may use, without sizes and widths."""
    header = re.sub(r"/\*.*?\*/", "", header, flags=re.DOTALL)
    found = {*re.findall(r"(\w+) = 0\s*}", header), *re.findall(r"#define (\w+_msgid \d+)", header)}
    found.update(re.findall(r"char \*(\w+_name)\(", header))
    for body, struct in re.findall(r"typedef struct \w+ {(.*?)\n} (\w+);", header, re.DOTALL):
        found.add(struct)
        body = re.sub(r"\[\d+]", "[]", re.sub(r"int\d+_t", "int", body))
        for members, union in re.findall(r"union {(.*?)} ?(\w*);", body, re.DOTALL):
            found.update(f"{struct}.{union}: {it.strip()}" for it in members.split(";")[:-1])
        plain = re.sub(r"union {.*?} ?\w*;", "", body, flags=re.DOTALL)
        found.update(f"{struct}.: {it.strip()}" for it in plain.split(";")[:-1] if "dummy_field" not in it)
    return found


def breaks_code(old, new):
    """A new flag or count beside an old member breaks it too: old code leaves it at zero, so nothing is written."""
    before, after = declarations(old), declarations(new)
    for added in after - before:
        found = re.fullmatch(r"(\w+)\.: (?:bool has_(\w+)|pb_size_t (\w+)_count)", added)
        if found and any(re.match(rf"{found[1]}\.: .*\b{found[2] or found[3]}\b", it) for it in before):
            return True
    return not before <= after


def findings(root, *flags):
    command = [sys.executable, "-m", "proto_guard", "compare", *SIDES, "--format", "json", *flags]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    if done.returncode > 1:
        raise SystemExit(done.stderr)
    return [(int(re.search(r"p(\d+)\.proto", it["path"])[1]), it) for it in json.loads(done.stdout)["findings"]]


def real_verdicts(root, seeds):
    headers = {side: generate(root / side, seeds) for side in SIDES}
    old, new = (decode(root / side, headers[side]) for side in SIDES)
    real = {(seed, "", CODE) for seed in seeds if breaks_code(headers["old"][seed], headers["new"][seed])}
    for seed, name in old.keys() & new.keys():
        is_generated = f"{name.replace('.', '_')}_tag " in headers["new"][seed]
        if rule := limit_verdict(name.partition(".")[2], old[seed, name], new[seed, name], is_generated):
            real.add((seed, name, rule))
    return real


def our_verdicts(root):
    """Limits are judged with nanopb.proto missing, and code with a copy of it."""
    ours = set()
    for seed, finding in findings(root, "--level", "wire"):
        ours.add((seed, ".".join(finding["symbol"].split(".")[-2:]), finding["rule"]))
    for side in SIDES:
        shutil.copy(DEFINITIONS, root / side)
    # No limit blocks for old readers, so each error is one of code.
    return ours | {(seed, "", CODE) for seed, it in findings(root, "--readers", "old") if it["severity"] == "error"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + arguments.edits)
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        for seed in seeds:
            for side, files in pair(seed).items():
                (root / side).mkdir(exist_ok=True)
                for name, text in files.items():
                    (root / side / name).write_text(text)
        real, ours = real_verdicts(root, seeds), our_verdicts(root)
    for kind, wrong in (("missed", real - ours), ("false alarm", ours - real)):
        for seed, name, rule in sorted(wrong):
            print(f"{kind}: seed {seed} {rule} {name}")
    harmless = len(seeds) - len({seed for seed, _, _ in real})
    print(f"nanopb: {len(seeds)} edits, {harmless} harmless; {dict(Counter(rule for _, _, rule in sorted(real)))}")
    print(f"{len(real - ours)} missed, {len(ours - real)} false alarms")
    return int(real != ours)


if __name__ == "__main__":
    sys.exit(main())
