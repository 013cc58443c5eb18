"""Compares the verdicts on generated code with real public APIs: `python -m conformance.names --help`."""

import argparse
import difflib
import importlib
import itertools
import os
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from grpc_tools import protoc

import proto_guard
from conformance.edits import EDITS_OF_ONE_SCHEMA, FOCUSES, edits_of
from conformance.toolchains import well_known_includes

LANGUAGES = ("go", "java", "cpp", "typescript", "python", "csharp")
_SCHEMAS_IN_A_BATCH = 20
_PLUGIN_TOO_OLD = re.compile("updated to support editions|isn't supported by code generator|not yet supported by")


def write(folder, texts, package):
    """`PKG` stands for the package, and `Pkg` for its C# namespace."""
    for path, text in texts.items():
        target = folder / path.replace("PKG", package)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text.replace("PKG", package).replace("Pkg", package.title()))
    return folder


def compiles(texts):
    """With the protoc that proto-guard uses, in this process and with its complaints silenced."""
    with tempfile.TemporaryDirectory() as scratch, open(os.devnull, "w") as nowhere:
        folder = write(Path(scratch), texts, "yard")
        roots = [f"-I{root}" for root in (folder, *reversed(well_known_includes()))]
        paths = [str(path) for path in folder.rglob("*.proto")]
        saved = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            return not protoc.main(["protoc", *roots, f"-o{folder}/set", *paths])
        finally:
            os.dup2(saved, 2)
            os.close(saved)


def findings_of(edit, scratch):
    """Those on generated code, with every language named."""
    old, new = (write(scratch / edit.name / side, getattr(edit, side), "yard") for side in ("old", "new"))
    verdict = proto_guard.compare(old, new, languages=LANGUAGES)
    return [finding for finding in verdict.findings if finding.severity == "error"]


def real_breaks(language, edits, scratch):
    """For each edit: what is lost or does not compile. None if its old side does not, or a plugin is too old."""
    sides = {}  # by content, so that the old side of several edits is built once
    for texts in (side for edit in edits for side in (edit.old, edit.new)):
        sides.setdefault(repr(texts), texts)
    packages = {key: f"yard{number:04}x" for number, key in enumerate(sides)}
    folders = [write(scratch / language / packages[key], texts, packages[key]) for key, texts in sides.items()]
    built = dict(zip(sides, importlib.import_module(f"conformance.apis.{language}").build(folders), strict=True))

    def names(texts):
        package = packages[repr(texts)]
        return {it.replace(package, "yard").replace(package.title(), "Yard") for it in built[repr(texts)].names}

    for edit in edits:
        if built[repr(edit.old)].errors or any(map(_PLUGIN_TOO_OLD.search, built[repr(edit.new)].errors)):
            yield None
        else:
            yield built[repr(edit.new)].errors or sorted(names(edit.old) - names(edit.new))


def outcome(language, real, findings):
    """A finding for all languages mostly concerns data, so it is no false alarm where one language's code survives."""
    if real is None:
        return "not built"
    own = [it for it in findings if it.languages and language in it.languages]
    if real:
        return "found" if own or any(it.languages is None for it in findings) else "missed"
    return "false alarm" if own else "passed"


def show(edit, language, what, real, findings):
    print(f"--- {what}: {language}, edit {edit.name} ({edit.kind})")
    old, new = (
        "".join(f"// {path}\n{text}" for path, text in side.items()).splitlines() for side in (edit.old, edit.new)
    )
    print("\n".join(line for line in difflib.ndiff(old, new) if not line.startswith("?")))
    for line in (*(f"real: {it}" for it in real[:4]), *(f"ours: {it.headline}" for it in findings)):
        print(line[:300])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0, help="of the first schema; each schema gets ten edits")
    parser.add_argument("--language", action="append", choices=LANGUAGES)
    parser.add_argument("--focus", choices=FOCUSES, default="messages", help="which names the edits aim at")
    arguments = parser.parse_args()
    focus = FOCUSES[arguments.focus]
    languages = arguments.language or focus.languages or LANGUAGES
    seeds = iter(range(arguments.seed, arguments.seed - (-arguments.edits // EDITS_OF_ONE_SCHEMA)))
    counts = Counter()
    while batch := list(itertools.islice(seeds, _SCHEMAS_IN_A_BATCH)):
        edits = [edit for seed in batch for edit in edits_of(seed, compiles, focus)]
        with tempfile.TemporaryDirectory() as folder:
            ours = [findings_of(edit, Path(folder)) for edit in edits]
            for language in languages:
                for edit, real, findings in zip(edits, real_breaks(language, edits, Path(folder)), ours, strict=True):
                    what = outcome(language, real, findings)
                    counts[language, what] += 1
                    if what in ("missed", "false alarm"):
                        show(edit, language, what, real, findings)
        print(f"done with schema {batch[-1]}", file=sys.stderr)
        sys.stdout.flush()
    columns = ("found", "missed", "passed", "false alarm", "not built")
    print(f"| language | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for language in languages:
        print(f"| {language} | {' | '.join(str(counts[language, column]) for column in columns)} |")
    return int(any(what in ("missed", "false alarm") for _, what in counts))


if __name__ == "__main__":
    sys.exit(main())
