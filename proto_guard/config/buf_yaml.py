"""Parses the YAML of a buf file or of pre-commit's configuration, within limits."""

from __future__ import annotations

from typing import Any

import yaml

from proto_guard.errors import CannotJudge
from proto_guard.files import decode_text, diagnose_text, to_utf8
from proto_guard.reading import BUF_FILE

_MAX_VALUES = 100_000


class _BufLoader(yaml.SafeLoader):
    """Reads as buf does, to which `2024-01-15`, `1.10` and `no` are names like any other."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def __init__(self, text: str) -> None:
        super().__init__(text.replace("\t", " "))  # PyYAML takes no tab between words

    def get_single_node(self) -> yaml.Node | None:
        """Later documents are not read."""
        return self.get_node() if self.check_node() else None

    def compose_node(self, parent: Any, index: Any) -> Any:
        if not self.check_event(yaml.AliasEvent):
            self.anchors.pop(self.current_event.anchor, None)  # it may be defined again
        return super().compose_node(parent, index)

    def construct_sequence(self, node: Any, deep: bool = False) -> list[Any]:
        return [item for item in super().construct_sequence(node, deep) if item not in (None, "")]


def parse_buf_yaml(file: str, data: bytes) -> Any:
    """Every scalar is text, or None."""
    return parse_yaml(file, data, _BufLoader) or {}


def parse_yaml(file: str, data: bytes, loader_class: type[yaml.SafeLoader] = yaml.SafeLoader) -> Any:
    BUF_FILE.check(file, len(data))
    if named := diagnose_text(file, to_utf8(data)):
        raise named
    try:
        loader = loader_class(decode_text(data))
        root = loader.get_single_node()
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        raise _invalid(file, str(error)) from error
    if root is None:
        return None
    _check_expansion(file, root)
    try:
        return loader.construct_document(root)
    except yaml.YAMLError as error:
        raise _invalid(file, str(error)) from error
    except Exception as error:  # PyYAML lets out whatever its conversion of `!!bool v2` or a 13th month raises
        raise _invalid(file, f"a value does not fit its type ({error})") from error


def _check_expansion(file: str, root: yaml.Node) -> None:
    """An alias counts each time that it is used, so a few lines can stand for billions of values, or for a circle."""
    nodes = [root]
    for node in nodes:
        if isinstance(node, yaml.MappingNode):
            for pair in node.value:
                nodes.extend(pair)
        elif isinstance(node, yaml.SequenceNode):
            nodes.extend(node.value)
        if len(nodes) > _MAX_VALUES:
            raise CannotJudge(
                f"{file} is over the limit of {_MAX_VALUES:,} values, with its aliases expanded", "use fewer aliases"
            )


def _invalid(file: str, problem: str) -> CannotJudge:
    words = problem.replace('in "<unicode string>", ', "at ").split()
    return CannotJudge(f"{file} is not valid YAML: {' '.join(words)}", "correct that line")
