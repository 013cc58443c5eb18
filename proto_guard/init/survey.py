"""What `init` finds in a repository, and how it says so."""

from __future__ import annotations

import contextlib
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from proto_guard.checker.missing import missing_notice, unresolved_imports
from proto_guard.checker.settings.loosening import unmatched_overrides
from proto_guard.checker.workspace import Workspace
from proto_guard.config.load import load_settings, with_inner_files
from proto_guard.errors import CannotJudge
from proto_guard.files import BUF_FILES, OWN_FILE
from proto_guard.history.releases import RELEASE_WORDS, TAGS, TRUNKS, Releases
from proto_guard.history.tags import series
from proto_guard.init.folders import Folder, suspect_folders
from proto_guard.init.texts import Survey, exclude_line
from proto_guard.languages.known import KNOWN, OTHER
from proto_guard.languages.usage import language_of_option
from proto_guard.report.phrases import count
from proto_guard.schema.compiler import Request, compile_together
from proto_guard.sources.clone import Clone
from proto_guard.sources.git import Repository
from proto_guard.sources.snapshot import Snapshot

_MOST_COMPILED = 300  # files; of more, an even sample is tried
_MOST_NAMED = 3
_MOST_FOLDERS = 8
_OPTION = re.compile(rb"option\s+(\w+)\s*=")


class Account(NamedTuple):
    """What to tell the user."""

    lines: Sequence[str]
    warnings: Sequence[str] = ()
    notes: Sequence[str] = ()


def survey(repository: Repository, snapshot: Snapshot, folders: Sequence[Folder], shipped: Sequence[str]) -> Survey:
    releases = (tag for tag in sorted(repository.tags()) if re.match(r"\d+\.\d", tag.removeprefix(series(tag))))
    families = Counter(map(series, releases))
    family = max(families, key=families.__getitem__, default=None)
    return Survey(
        schemas=len(snapshot.ids),
        has_buf=any(map(snapshot.named, BUF_FILES)),
        left_out=_left_out(folders),
        branches=_built_branches(repository, shipped),
        releases=None if family is None else f"{family or '[0-9]'}*",
    )


def _built_branches(repository: Repository, specs: Sequence[str]) -> list[str]:
    """GitHub's patterns for the trunk and for every branch that ships. One too many is only built as a topic."""
    releases = Releases(Clone(repository))
    trunk = releases.trunk[0].name if releases.trunk else repository.current_branch() or "main"
    if not specs:
        words = (word for word in RELEASE_WORDS if word not in ("releases", "production"))  # the others start them
        return list(dict.fromkeys([trunk, *TRUNKS, *(f"{word}**" for word in words), "v[0-9]*", "[0-9]*.*"]))
    names = (spec.removeprefix(f"{releases.clone.remote}/") for spec in specs if not spec.startswith(TAGS))
    return list(dict.fromkeys([trunk, *(re.sub(r"[*?]+|\[!.*?\]", "**", name) for name in names)]))


def judged_paths(workspace: Workspace) -> list[str]:
    return sorted(filter(workspace.settings.judges, workspace.candidate.snapshot.ids))


def as_set_up(workspace: Workspace) -> Workspace:
    """Without a configuration, it leaves out the folders that `init` would."""
    if workspace.settings.file:
        return workspace
    folders = suspect_folders(workspace.compiler().resolver, judged_paths(workspace))
    settings = load_settings(workspace.root, {OWN_FILE: exclude_line(_left_out(folders)).encode()}.get)
    return workspace.with_settings(with_inner_files(settings._replace(file=None), workspace.candidate.snapshot))


def _left_out(folders: Sequence[Folder]) -> list[str]:
    return [folder.path for folder in folders if not folder.why_judged]


def account(workspace: Workspace, folders: Sequence[Folder]) -> Account:
    """`workspace` has the settings that will hold once `init` has written them."""
    paths = judged_paths(workspace)
    compiler = workspace.compiler()
    tried = paths[:: max(1, math.ceil(len(paths) / _MOST_COMPILED))]
    compile_together([Request(compiler, tried)], workspace.progress)
    workspace.progress("")
    broken = [path for path in tried if path in compiler.failures]
    rows = [
        ("schemas", _schemas(workspace, paths, tried, broken)),
        *_folders(workspace, folders),
        ("level", _levels(workspace, paths)),
        ("shipped", _shipped(workspace)),
        ("languages", _languages(workspace, paths)),
    ]
    warnings = unmatched_overrides(workspace)
    if broken:
        first = compiler.failures[broken[0]]
        warnings.append(
            f"a commit that changes {_some(broken)} is refused until the file compiles, or is under `exclude`\n"
            f"{first.cause}\n{first.remedy}"
        )
    missing = unresolved_imports(compiler.resolver, paths)
    notes = [missing_notice(missing, compiler.snapshot)] if missing else []
    return Account([f"  {label + ':':<11}{text}" for label, text in rows], warnings, notes)


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _schemas(workspace: Workspace, paths: Sequence[str], tried: Sequence[str], broken: Sequence[str]) -> str:
    if not workspace.candidate.snapshot.ids:
        return "none yet; each one that you add is checked"
    if not paths:
        return "none is checked; correct `include`, `exclude` or buf's modules"
    outcome = f"{len(broken)} cannot be compiled" if broken else "all compile"
    if len(tried) < len(paths):
        return f"{len(paths)} checked; of {len(tried)} tried, {outcome} (`proto-guard check --all` tries each)"
    return f"{len(paths)} checked; {outcome}"


def _folders(workspace: Workspace, folders: Sequence[Folder]) -> Iterator[tuple[str, str]]:
    settings = workspace.settings
    left_out = [it for it in folders if not settings.judges(it.schemas[0])]
    # However many there are, none that judged schemas depend on goes unmentioned.
    named = [it for index, it in enumerate(left_out) if index < _MOST_FOLDERS or it.importer]
    for folder in named:
        text = f"{folder.path}/ ({folder.kind}, {count(len(folder.schemas), 'file')})"
        if folder.importer:
            text += f"; {folder.importer} imports from it, so edits there count where a checked field holds their types"
        yield "left out", text
    if len(named) < len(left_out):
        yield "left out", f"{count(len(left_out) - len(named), 'more folder')}, listed under `exclude`"
    unjudged = [path for path in workspace.candidate.snapshot.ids if not settings.judges(path)]
    if others := sorted(set(unjudged).difference(*(it.schemas for it in left_out))):
        yield "left out", f"{count(len(others), 'file')}, by your configuration or buf's: {_some(others)}"
    doubtful = [it for it in folders if it.why_judged]
    for folder in doubtful[:_MOST_FOLDERS]:
        yield "checked", f"{folder.path}/, despite its name: {folder.why_judged}"
    if len(doubtful) > _MOST_FOLDERS:
        yield "checked", count(len(doubtful) - _MOST_FOLDERS, "more such folder")
    if spare := [it.path for it in folders if not it.why_judged and it not in left_out]:
        yield "checked", f"examples, tests or vendored schemas; to leave them out, set {exclude_line(spare)}"


def _levels(workspace: Workspace, paths: Sequence[str]) -> str:
    meanings = {
        "wire": "binary data and calls",
        "json": "binary data, calls and JSON",
        "package": "data, calls and each package's generated code",
        "source": "data, calls and generated code",
    }
    levels = {workspace.settings.policy_for(path).level for path in paths or [""]}
    return "; ".join(f"{level} ({meanings[level]} must keep working)" for level in meanings if level in levels)


def _shipped(workspace: Workspace) -> str:
    releases = workspace.releases
    if workspace.every_break_blocks:
        return "any break is refused, because `against` is set and `shipped` is not"
    if not workspace.head:
        return "nothing, as there is no commit yet"
    if doubt := releases.standing(workspace.head).doubt:
        return f"all of HEAD, because {doubt}"
    parts = [_some([branch.name for branch in releases.branches])] if releases.branches else []
    if releases.tags:
        parts.append(f"{count(len(releases.tags), 'version tag')}, up to {releases.tags[0].name}")
    return f"{'; '.join(parts)} (a commit is refused only if it breaks these)"


def _languages(workspace: Workspace, paths: Sequence[str]) -> str:
    settings = workspace.settings
    if settings.top.languages:
        return f"{', '.join(settings.top.languages)}, as configured; the others are not reported"
    usage, by_option = settings.usage, _languages_by_option(workspace, paths)
    assert usage
    evidence = [(usage.by_buf, "buf.gen.yaml"), *(({name}, path) for name, path in usage.by_code.items())]
    if not usage.by_code:
        evidence.append((_borne_out(workspace.candidate.snapshot, by_option), "file options"))
    titles = {OTHER.name: "a generator whose names are not checked"}
    found = [f"{', '.join(titles.get(it, it) for it in sorted(names))} (from {at})" for names, at in evidence if names]
    # The verdict goes by a file's options, whatever the repository holds.
    unless = ", unless its file's options name it" if by_option.difference(*(names for names, _ in evidence)) else ""
    if not found:
        return f"none detected, so a break of only one language is a warning{unless}; list yours under `languages`"
    fate = "not reported" if usage.by_code else "a warning"
    return f"{'; '.join(found)}; a break of only another language is {fate}{unless}"


def _borne_out(snapshot: Snapshot, languages: set[str]) -> set[str]:
    """Options are often boilerplate, or came with a copied schema. Where there is code, it must agree with them."""
    written = {it.name for it in (*KNOWN, OTHER) if any(map(snapshot.ending, it.sources))}
    return languages & written if written else languages


def _languages_by_option(workspace: Workspace, paths: Sequence[str]) -> set[str]:
    """From the texts, because not every file is compiled."""
    options: set[bytes] = set()
    for source in map(workspace.compiler().resolver.source, paths):
        with contextlib.suppress(CannotJudge):
            for found in _OPTION.finditer(source.text):
                line_start = source.text.rfind(b"\n", 0, found.start()) + 1
                if b"//" not in source.text[line_start : found.start()]:
                    options.add(found[1])
    return {language for option in options if (language := language_of_option(option.decode()))}
