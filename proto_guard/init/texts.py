"""What `init` writes."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from proto_guard.audit.uses import Keys
from proto_guard.init.origin import Origin

PLACEHOLDER = "OWNER/proto-guard"
NEW_HOOKS = """\
default_install_hook_types: [pre-commit, pre-merge-commit, pre-push]
default_stages: [pre-commit]  # for the hooks that you add; proto-guard names its own
"""
_CHECKOUT = "actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1"


class Survey(NamedTuple):
    """What the repository looks like."""

    schemas: int
    has_buf: bool
    left_out: Sequence[str]  # folders of examples, tests and other people's schemas
    branches: Sequence[str]  # patterns for those whose pushes are built
    releases: str | None  # a pattern for the release tags


def _quoted(text: str) -> str:
    """A string in TOML and in YAML."""
    return json.dumps(text.encode(errors="replace").decode(), ensure_ascii=False)


def _scalar(text: str) -> str:
    return text if re.fullmatch(r"[A-Za-z/][\w./:@+-]*\w", text) and "/" in text else _quoted(text)


def exclude_line(folders: Sequence[str], most_on_a_line: float = math.inf) -> str:
    patterns = [_quoted(f"{folder}/**") for folder in folders]
    if len(patterns) <= most_on_a_line:
        return f"exclude = [{', '.join(patterns)}]"
    return "\n".join(["exclude = [", *(f"    {pattern}," for pattern in patterns), "]"])


def configuration(survey: Survey, use: str | None, keys: Keys) -> str:
    """Without a use, only what is safe on any repository is switched on; a `level` here would override buf.yaml's."""
    if use:
        lines = ["# What must keep working. `proto-guard init --for USE` sets this for another use."]
        lines += (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in keys.items() if value)
    elif survey.has_buf:
        lines = ["# The level, the import roots and what to ignore come from buf.yaml, unless they are set here."]
        lines.append('# level = "source"  # or "package", "json", "wire"')
    else:
        lines = ['level = "source"  # what must keep working; looser: "package", "json", "wire"']
    if survey.left_out:
        lines += ["", "# Examples, tests and vendored schemas: importable, but not checked."]
        lines.append(exclude_line(survey.left_out, most_on_a_line=3))
    if not keys.get("shipped"):
        lines += [
            "",
            "# Unless `shipped` is set, the default branch, release branches and version tags ship. For only tags:",
            f"# shipped = [{_quoted('tags:' + (survey.releases or 'v*'))}]",
        ]
    lines += [
        "",
        "# To allow deleting a field or an RPC once it has shipped as deprecated:",
        '# allow_removal = "deprecated"',
        "",
        "# To make a break of these languages' generated code an error, and silence all other languages:",
        '# languages = ["go", "java"]',
    ]
    return "\n".join(lines) + "\n"


def hook_entry(origin: Origin | None) -> str:
    """One item of `repos`, not indented."""
    if origin:
        return f"- repo: {_scalar(origin.url)}\n  rev: {_quoted(origin.commit)}\n  hooks:\n    - id: proto-guard\n"
    return """\
- repo: local
  hooks:
    - id: proto-guard
      name: proto-guard
      entry: proto-guard hook
      language: system
      always_run: true
      pass_filenames: false
      stages: [pre-commit, pre-merge-commit, pre-push, manual]
"""


def workflow(survey: Survey, origin: Origin | None) -> str:
    """It has no `paths` filter: a required check that is filtered out never reports, and blocks the merge."""
    tags = f"\n    tags: [{_quoted(survey.releases)}]" if survey.releases else ""
    return f"""\
name: proto-guard

on:
  pull_request:
  merge_group:
  push:
    branches: [{", ".join(map(_quoted, survey.branches))}]{tags}

permissions:
  contents: read

jobs:
  proto-guard:
    name: proto-guard
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write # for the comment
    steps:
      - uses: {_CHECKOUT}
        with:
          fetch-depth: 0 # lets every kind of baseline work, without credentials
          persist-credentials: false
{_action_steps(origin)}\
        with:
          comment: true
"""


def _action_steps(origin: Origin | None) -> str:
    if origin and origin.on_github:
        return f"      - uses: {origin.on_github}@{origin.commit}\n"
    if origin and origin.is_shared:
        return f"""\
      - name: Get proto-guard
        env:
          URL: {_quoted(origin.url)}
          COMMIT: {_quoted(origin.commit)}
        run: |
          git clone --quiet --no-checkout -- "$URL" .proto-guard-action
          git -C .proto-guard-action checkout --quiet "$COMMIT"
      - uses: ./.proto-guard-action # zizmor: ignore[self-repository] it is cloned above
"""
    return f"""\
      # Fill in: a GitHub repository that holds proto-guard, and its commit or tag.
      - uses: {PLACEHOLDER}@{origin.commit if origin else "REVISION"}
"""
