"""What a language's module says of its generator."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from proto_guard.schema.model import Element, Enum, File, Message, Service

Definition = Message | Enum | Service


class Name(NamedTuple):
    """One thing that generated code declares. Two with one `scope` and `text` clash, and do not compile."""

    text: str  # as code writes it, with whatever tells overloads apart: "getItemsList()", "setQty(int)"
    element: Element  # what it is generated for, in the same file
    role: str  # which of the element's names it is, in words that can follow "the": "list getter"
    scope: str = ""  # see `Generator`
    form: str = ""  # what callers rely on beside the text, such as a type. It must not hold another definition's name
    is_public: bool = True  # False if it can only clash: it is private, or the language or its runtime has taken it
    feature: str = ""  # the one that brings it back when it is true, without `features.`
    is_package: bool = False  # it lies inside the package `scope`, and any number of files may declare it


class Generator(NamedTuple):
    """Each function yields an element's best-known name first, because a finding shows that one."""

    language: str  # as `languages` names it
    title: str
    # The names outside any definition's class. Their `scope` is the package that other files may add to, and is
    # empty for those that only this file can clash with.
    file_names: Callable[[File], Iterable[Name]]
    # The names inside one definition's class, its nested types among them. They depend on no other definition's name
    # and on no sibling of the definition. `scope` tells a part, such as "Builder", from the class itself.
    member_names: Callable[[Definition], Iterable[Name]]
    # A word that the text of every other file in the same package holds; None if no package is shared.
    package_word: Callable[[File], str | None] = lambda file: None
    # For a name in a package, those of the services or files from which the generator may have made it.
    origins: Callable[[str], Iterable[str]] = lambda text: ()
    nests_packages: bool = False  # so `file_names` holds the file's packages, from the innermost outwards
    # Another generator of the language, where one of the files shows that it is run instead.
    replacement: Callable[[Sequence[File]], Generator | None] = lambda files: None

    def for_files(self, *files: File) -> Generator:
        """Files whose names are compared get one generator, or its habits would look like changes."""
        return self.replacement(files) or self
