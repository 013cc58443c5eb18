"""What the trunk's tip has made of a message or an enum since the baseline."""

from __future__ import annotations

from proto_guard.judging.workspace import Workspace
from proto_guard.rules.record import Rival
from proto_guard.schema.compiler import Compiler, Request, compile_together
from proto_guard.schema.model import Enum, Message
from proto_guard.schema.text import definition_words, tidy


def rivals(workspace: Workspace, baseline: Compiler, holder: Message | Enum) -> list[Rival]:
    """Nothing is compiled unless the definition's text differs there."""
    assert workspace.places
    path, own = holder.file.path, holder.file.text or b""
    seen = {baseline.snapshot.ids.get(path)}
    found = []
    for branch in workspace.places.trunk:
        blob = workspace.repository.read_object(f"{branch.commit}:{path}")
        if not blob or blob.id in seen:
            continue
        seen.add(blob.id)
        if definition_words(tidy(blob.data), holder.name) == definition_words(own, holder.name):
            continue
        compiler = workspace.compiler(workspace.at(branch.commit))
        compile_together([Request(compiler, compiler.snapshot.ids.keys() & {path})])
        theirs = compiler.files[path].symbols.get(holder.full_name) if path in compiler.files else None
        if isinstance(theirs, Message | Enum) and type(theirs) is type(holder):
            found.append(Rival(branch.label, theirs))
    return found
