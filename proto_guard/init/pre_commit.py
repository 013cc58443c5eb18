"""What `init` does with pre-commit's configuration: the entry and the hook types."""

from __future__ import annotations

import os
import shutil
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from proto_guard.config.pre_commit import HOOKS, parse_hooks
from proto_guard.errors import CannotJudge
from proto_guard.files import decode_text, encode_like, read_if_present
from proto_guard.init import texts
from proto_guard.init.hook import HOOK_TYPES, Hooks, with_entry, with_hook_types
from proto_guard.init.origin import Origin
from proto_guard.init.step import Step
from proto_guard.sources.git import Repository

_COMMIT, _MERGE, _PUSH = "pre-commit", "pre-merge-commit", "pre-push"
_EVENTS = {_COMMIT: "commits", _MERGE: "merges", _PUSH: "pushes"}


class HookSetup(NamedTuple):
    step: Step
    install: str | None  # the command, unless this clone has all that it installs
    remarks: Sequence[str] = ()


def hook_setup(repository: Repository, origin: Origin | None) -> HookSetup:
    root = repository.root
    original = read_if_present(root, HOOKS) or b""
    is_link = (root / HOOKS).is_symlink()
    # Otherwise pre-commit refuses every commit on a branch from before its configuration.
    plain = "pre-commit install" + (" --allow-missing-config" if repository.commit("HEAD") else "")
    try:
        parse_hooks(decode_text(original))  # to say why it cannot be extended
    except CannotJudge as failure:
        step = _by_hand(origin).warning(failure.cause)
        return HookSetup(step, _install(plain, [_COMMIT, _MERGE]))
    step = _with_hook(original, origin, is_link)
    return _with_hook_types(step, original, is_link, _installed_types(repository), plain)


def _installed_types(repository: Repository) -> set[str]:
    """Those whose script in this clone is pre-commit's."""
    answer = repository.start("rev-parse", "--git-path", "hooks").output()
    folder = repository.root / os.fsdecode(answer).rstrip("\r\n")
    return {name for name in _EVENTS if b"hook-impl" in (read_if_present(folder, name) or b"")}


def _by_hand(origin: Origin | None) -> Step:
    entry = textwrap.indent(texts.hook_entry(origin).rstrip(), "  ")
    by_hand = f"the hook is not set up: {HOOKS} cannot be extended safely. Add this under `repos:`\n{entry}"
    return Step(HOOKS, "kept, without the hook").warning(by_hand)


def _with_hook(original: bytes, origin: Origin | None, is_link: bool) -> Step:
    text = decode_text(original)
    if Hooks(text).ours:
        return Step(HOOKS, "kept, as it already has the hook")
    edited = None if is_link else with_entry(text or texts.NEW_HOOKS, texts.hook_entry(origin))
    if edited is None:
        return _by_hand(origin)
    step = Step(HOOKS, "the hook was added" if original else "written", encode_like(HOOKS, edited, original))
    if not origin:
        absent = "" if shutil.which("proto-guard") else "; it is not on yours now"
        return step.warning(f"the hook runs the `proto-guard` on PATH, so everyone who commits must install it{absent}")
    if not origin.is_shared:
        return step.warning(
            f"the hook's `repo:` is {origin.url}, which only this machine has; give it a URL before you share it"
        )
    return step


def _with_hook_types(step: Step, original: bytes, is_link: bool, installed: set[str], plain: str) -> HookSetup:
    """Hook types are installed for the whole file. Other hooks may be slow, or rewrite files, so none joins a push."""
    text = decode_text(step.data or original)
    hooks = Hooks(text)
    present = hooks.hook_types or [_COMMIT]
    wanted = [_COMMIT, _MERGE] if hooks.others else [_COMMIT, _MERGE, _PUSH]
    added = [it for it in wanted if it not in present]
    types = [*present, *added]
    install = plain
    if added:
        edited = None if is_link or not hooks.ours else with_hook_types(text, types)
        if edited is None:
            install = _install(plain, types)
        else:
            step = step.edited(f"`{HOOK_TYPES}` now has {' and '.join(added)}", encode_like(HOOKS, edited, original))
    guarded = [it for it in _EVENTS if it in types or it in installed]
    if skipped := [it for it in guarded if hooks.ours and not hooks.ours_may_run_on(it)]:
        step = step.warning(f"the hook's `stages` leave out {' and '.join(skipped)}; add that in {HOOKS}")
    return HookSetup(step, None if installed.issuperset(guarded) else install, _remarks(hooks, added, guarded, plain))


def _remarks(hooks: Hooks, added: Sequence[str], guarded: Sequence[str], plain: str) -> list[str]:
    remarks = []
    for hook_type in added:
        if joining := hooks.others_that_may_run_on(hook_type):
            remarks.append(
                f"your other hooks will run on {_EVENTS[hook_type]} too, unless their `stages` say otherwise: "
                f"{', '.join(joining)}"
            )
    if _PUSH not in guarded:
        remarks.append(
            "pushes are not guarded, because your other hooks might run on them too; "
            f"`{_install(plain, [_PUSH])}` adds that"
        )
    return remarks


def _install(plain: str, hook_types: Sequence[str]) -> str:
    return " ".join([plain, *(f"-t {it}" for it in hook_types)])
