"""Keeps the credentials in a URL out of what is printed or written."""

import re

# A path that was made of a URL has one slash left. A password may hold a slash, and a port is no password.
_USER = r"(?<=\w\w:/)(/?)(?!/|git@[^\s@]*(?:/|\s|$))(?:[^\s/:]*:(?!\d+/)\S*|[^\s/]*)@"
# As scp writes it, or with the scheme left out.
_BARE_USER = (
    r"""(?<![^\s'"`=])(?!git@[^\s@]*:)(?:[^\s/'"`:=]+:[^\s/]*@(?=[\w.-]+[:/])|[^\s/'"`=]+@(?=[\w.-]+:[^\s\d]))"""
)
_QUERY = r"""((?:(?<=\w\w:/)|(?<!\S)(?:git@)?[\w-]+\.[\w.-]+:)[^\s?]+)\?\S*?(?=['"`]?[:,;]?(?:\s|$))"""


def without_credentials(text: str) -> str:
    """Each URL in the text loses its user, password and query. Any user but `git` may be a token."""
    if "@" in text:  # the patterns are slow to compile
        text = re.sub(_BARE_USER, "", re.sub(_USER, r"\1", text))
    return re.sub(_QUERY, r"\1", text) if "?" in text else text
