"""Reading text as people save it, and writing files whole or not at all."""

import codecs
import os
import stat
from pathlib import Path

from proto_guard.errors import CannotJudge, Unreadable
from proto_guard.reading import ANY_FILE, cannot_read, read_whole

OWN_FILE, PYPROJECT = "proto-guard.toml", "pyproject.toml"
BUF_FILES = ("buf.yaml", "buf.work.yaml", "buf.mod", "buf.work")
BUF_TEMPLATES = tuple(
    f"buf.gen{name}.yaml" for name in ("", ".go", ".java", ".cpp", ".ts", ".es", ".web", ".python", ".py")
)
OPTIONS_SUFFIX = ".options"  # nanopb reads such a file with the schema of its name
SCHEMA_PATTERNS = ("*.proto", f"*{OPTIONS_SUFFIX}")
# UTF-32 first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)


def sniff_encoding(data: bytes) -> tuple[bytes, str]:
    """The byte-order mark, if any, and the Unicode encoding."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return mark, encoding
    if len(data) >= 4 and len(data) % 2 == 0:
        if data[0] and data[2] and not data[1] and not data[3]:
            return b"", "utf-16-le"
        if data[1] and data[3] and not data[0] and not data[2]:
            return b"", "utf-16-be"
    return b"", "utf-8"


def to_utf8(data: bytes) -> bytes:
    """Drop a byte-order mark and convert UTF-16 and UTF-32. Other bytes stay as they are."""
    mark, encoding = sniff_encoding(data)
    body = data[len(mark) :]
    return body if encoding == "utf-8" else body.decode(encoding, "replace").encode()


def decode_text(data: bytes) -> str:
    """Text from UTF-8, UTF-16, UTF-32 or, failing those, Latin-1."""
    body = to_utf8(data)
    try:
        return body.decode()
    except UnicodeDecodeError:
        return body.decode("latin-1")


def encode_like(name: str, text: str, original: bytes) -> bytes:
    """The inverse of `decode_text`, for an edited copy of `original`. What was not edited keeps its bytes."""
    mark, encoding = sniff_encoding(original)
    before = decode_text(original)
    if before.encode() != to_utf8(original):
        encoding = "latin-1"
    if mark + before.encode(encoding) != original:
        raise CannotJudge(f"{name} is not valid {encoding.upper()}, so an edit would damage it", "save it as UTF-8")
    try:
        return mark + text.encode(encoding)
    except UnicodeEncodeError as error:
        state = "is not valid UTF-8, so it " if encoding == "latin-1" else ""
        raise CannotJudge(
            f"{name} {state}cannot hold {error.object[error.start]}",
            "leave that character out, or save the file as UTF-8",
        ) from error


def diagnose_text(path: str, data: bytes) -> CannotJudge | None:
    """Name the two ways in which git leaves something else where a text file should be."""
    if data.startswith(b"version https://git-lfs"):
        return CannotJudge(
            f"{path} is a Git LFS pointer, not the file's content",
            "run `git lfs pull`, and store the file in git itself so that its history can be read",
        )
    for number, line in enumerate(data.split(b"\n"), 1):
        if line.startswith((b"<<<<<<<", b">>>>>>>")):
            return CannotJudge(f"{path}:{number}: merge conflict markers", "finish resolving the conflict in that file")
    return None


def read_if_present(folder: Path, name: str) -> bytes | None:
    """None only where there is no such file: one that cannot be read must not pass for absent."""
    path = folder / name
    try:
        mode = path.stat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise cannot_read(name, error) from error
    if stat.S_ISDIR(mode):
        return None
    if not stat.S_ISREG(mode):  # it may be read more than once
        raise Unreadable(f"cannot read {name}: it is a pipe or a device", "save its content in a file")
    return read_whole(path, ANY_FILE, name)


def path_inside(path: Path, folder: Path) -> str | None:
    """The path from the folder, links followed; None if it lies elsewhere."""
    target, base = path.resolve(), folder.resolve()
    return target.relative_to(base).as_posix() if target.is_relative_to(base) else None


def inside(root: Path, relative: str) -> Path:
    """A path to write to, refused if it leaves `root` (also through a link) or enters .git."""
    target = (root / relative).resolve()
    base = root.resolve()
    if not target.is_relative_to(base) or ".git" in (part.lower() for part in target.relative_to(base).parts):
        raise CannotJudge(
            f"{relative} is outside the repository's work tree", "use a path inside the repository, and not under .git"
        )
    return target


def write_atomically(path: Path, data: bytes) -> None:
    """Replace `path` in one step, keeping its permissions."""
    from proto_guard.leftovers import SUFFIX, clear_leftovers, in_use

    path = path.resolve()
    temporary = path.with_name(f".{os.urandom(6).hex()}{SUFFIX}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        clear_leftovers(str(path.parent))
        try:
            temporary.touch()
            with in_use(str(temporary)):
                temporary.write_bytes(data)
                if path.exists():
                    temporary.chmod(path.stat().st_mode)
                temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise CannotJudge(
            f"cannot write {path}: {error.strerror}", "free some disk space, or make the folder writable"
        ) from error
