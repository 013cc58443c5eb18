"""Over random histories, `verify` agrees with `check` on which files hold a break of the data.

PROTO_GUARD_HISTORIES sets how many schemas are tried, and PROTO_GUARD_SEED where they start.
"""

import os
import re
from random import Random

import pytest
from golden_support import advance, start, verify
from mutations import generate, mutate, render
from real_runtime import descriptors, load, rejected
from support import write

HISTORIES = int(os.environ.get("PROTO_GUARD_HISTORIES", "25"))
SEED = int(os.environ.get("PROTO_GUARD_SEED", "0"))


def usable(folder, texts):
    write(folder, texts)
    names = sorted(texts.keys() - rejected(folder, texts))
    return set(names) - set(load(descriptors(folder, names))[1])


def history_pairs(folder):
    pairs = {}
    for seed in range(SEED, SEED + HISTORIES):
        random = Random(seed)
        schema = generate(random)
        before = render(schema, f"m{seed}")
        while render(schema, f"m{seed}") == before or random.random() < 0.3:
            mutate(random, schema)
        pairs[f"m{seed}.proto"] = before, render(schema, f"m{seed}")
    sound = set.intersection(
        *(usable(folder / str(side), {name: pair[side] for name, pair in pairs.items()}) for side in (0, 1))
    )
    return [{name: pairs[name][side] for name in sorted(sound)} for side in (0, 1)]


@pytest.mark.filterwarnings("ignore:Bool value:FutureWarning")
def test_verify_agrees_with_check(repo, tmp_path):
    before, after = history_pairs(tmp_path)
    start(repo, before)
    repo.git("tag", "before")
    advance(repo, after)
    disagreements = []
    for flags in (
        ("--level", "wire"),
        ("--level", "wire", "--readers", "new"),
        ("--level", "json", "--readers", "old"),
    ):
        errors = [it for it in repo.check("--against", "before", *flags).findings if it["severity"] == "error"]
        refused = {it["path"] for it in errors}
        shown = {it["path"] for it in errors if it["witness"]}
        report = verify(repo, *flags).out
        failed = {f"{name}.proto" for name in re.findall(r"--> golden/(m\d+)/", report)}
        assert shown
        disagreements += [
            (flags, name, [it["message"] for it in errors if it["path"] == name]) for name in shown - failed
        ]
        disagreements += [
            (flags, [it for it in report.split("\n\n") if f"/{name[:-6]}/" in it]) for name in failed - refused
        ]
    assert not disagreements, "\n".join(map(str, disagreements))
