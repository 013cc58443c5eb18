"""Builds the commands that messages show, so that one can be pasted whatever the names in it are."""

import shlex  # noqa: TID251


def command(*words: str) -> str:
    return shlex.join(words)


def option(name: str, value: str) -> tuple[str, ...]:
    """The words of an option. On its own, a value that starts with a dash would be another option."""
    return (f"{name}={value}",) if value.startswith("-") else (name, value)


def operand(path: str) -> str:
    """A path that no program takes for an option."""
    return f"./{path}" if path.startswith("-") else path


def pathspec(path: str) -> str:
    """A path that git takes for itself alone: not for an option, a pattern or magic."""
    return f":(literal){path}" if path.startswith((":", "-")) or set(path) & set("*?[\\") else path
