"""The questions that are put to a repository.

Only plumbing, through GitPython's command wrapper: its object model ignores GIT_INDEX_FILE and fails on
index v4, sparse indexes, reftable and sha256, and porcelain obeys the user's configuration.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from proto_guard.errors import Unreadable
from proto_guard.files import OWN_FILE, read_if_present
from proto_guard.reading import ANY_FILE
from proto_guard.sources.discovery import locate
from proto_guard.sources.git_process import Command, GitObject, ObjectReader
from proto_guard.sources.listing import FILE_LINK, SUBMODULE, Listing, decode_path, encode_path

_MAX_PATTERNS = 200
_MAX_REQUESTED = 32
_TREE = ("ls-tree", "-r", "-z", "--full-tree")
_INDEX = ("ls-files", "-s", "-z")
_STAGED_SCHEMAS = (*_INDEX, "--", "*.proto", f"*/{OWN_FILE}")
_MODIFIED = ("ls-files", "-z", "-v", "-c", "-m", "--")
_UNTRACKED = ("ls-files", "-z", "-o", "--exclude-standard")
_OPENING = re.compile(rb'= ?"(?:proto[23]|20\d\d)";')  # nearly every schema has it, and it is quickly found
_REPAIR = "run `git fsck`, and restore what it reports from a remote or from the reflog"


def _paths(raw: bytes) -> list[str]:
    return decode_path(raw).split("\0")[:-1]


# A changed file may also be deleted. git does not look at an assumed one, so we must.
DiskState = Literal["changed", "untracked", "assumed", "sparse"]


def _disk_state(tag: str) -> DiskState:
    """From the letter that `ls-files -v` gives."""
    if tag in "Ss":
        return "sparse"
    return "changed" if tag == "C" else "assumed"


class Edit(NamedTuple):
    """What a commit did to one file. The ids are of blobs, and None where there is no such file."""

    commit: str
    path: str
    before: tuple[str | None, ...]  # in each parent
    after: str | None


class Branch(NamedTuple):
    name: str
    commit: str
    remote: str = ""  # empty for a local one
    is_default: bool = False  # of its remote

    @property
    def label(self) -> str:
        return f"{self.remote}/{self.name}" if self.remote else self.name


class Touched(NamedTuple):
    """What one step adds, changes or deletes."""

    paths: list[str]
    has_pointers: bool  # whether a link or a submodule is among them


class Repository:
    """Use it in a `with` block, which ends the git processes that it keeps."""

    def __init__(self, root: Path, git_dir: Path, index_file: str | None = None) -> None:
        self.root = root
        self.git_dir = git_dir
        self._location = {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(root)}
        if index_file:
            self._location["GIT_INDEX_FILE"] = str(root / index_file)
        self._objects = ObjectReader(self.start)
        self._trees: dict[str, Listing] = {}
        self._requested: dict[tuple[str, ...], Command] = {}
        self._commits: dict[str, str] = {}
        self._blob_ids: dict[tuple[str, str], str | None] = {}  # by commit and path
        self._unscrambled: dict[str, bytes] = {}
        self._submodules: dict[str, Repository | None] = {}

    def __enter__(self) -> Repository:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @classmethod
    def discover(cls, folder: Path) -> Repository:
        """The repository around `folder`, with the index that git is committing, if it is."""
        return cls(*locate(folder))

    def submodule(self, path: str) -> Repository | None:
        """A submodule's repository, if it is checked out or its objects are still kept."""
        if path not in self._submodules:
            self._submodules[path] = self._open_submodule(path)
        return self._submodules[path]

    def _open_submodule(self, path: str) -> Repository | None:
        folder = self.root / path
        if (folder / ".git").exists():
            answer = Command(folder, ("rev-parse", "--absolute-git-dir"), {}).attempt()
            return Repository(folder, Path(decode_path(answer).rstrip("\n"))) if answer else None
        kept = self.git_dir / "modules" / path
        return Repository(self.root, kept) if kept.is_dir() else None

    def start(self, *arguments: str) -> Command:
        return self._requested.pop(arguments, None) or Command(self.root, arguments, self._location)

    def _request(self, *arguments: str) -> None:
        """Start a command now for a later `start` to collect, unless too many are waiting already."""
        if len(self._requested) < _MAX_REQUESTED:
            self._requested[arguments] = self.start(*arguments)

    def _words(self, *arguments: str) -> list[str]:
        return decode_path(self.start(*arguments).output()).split()

    def _answer(self, *arguments: str) -> str:
        """Empty if git says that there is none."""
        return decode_path(self.start(*arguments).answer() or b"").strip()

    def read_object(self, name: str) -> GitObject | None:
        """Names travel on stdin, so none is ever read as an option."""
        if not name or any(character in name for character in "\n\r\0"):
            return None
        return self.read_objects([name])[0]

    def read_objects(self, names: Sequence[str]) -> list[GitObject | None]:
        """All the names are sent before any answer is read, so give no more than `READ_AHEAD`."""
        return self._objects.read(names)

    @cached_property
    def common_dir(self) -> Path:
        """What linked worktrees share."""
        return self.git_dir / decode_path(read_if_present(self.git_dir, "commondir") or b"").strip()

    @cached_property
    def _is_partial(self) -> bool:
        return any((self.common_dir / "objects" / "pack").glob("*.promisor"))

    @cached_property
    def is_sparse(self) -> bool:
        """Whether the work tree may leave out some tracked files."""
        patterns = (folder / "info" / "sparse-checkout" for folder in (self.git_dir, self.common_dir))
        return any(it.exists() for it in patterns) and self._answer("config", "--bool", "core.sparseCheckout") == "true"

    def gather(self, blob_ids: Iterable[str]) -> None:
        """A partial clone fetches each blob that it lacks as it is read. Packing them makes it ask for all at once."""
        if self._is_partial and (wanted := "".join(f"{blob_id}\n" for blob_id in blob_ids)):
            self.start("pack-objects", "--stdout", "-q", "--window=0").attempt(wanted.encode())

    def blob(self, blob_id: str, path: str) -> bytes:
        """A file's content; for a schema, its real text."""
        stored = self.stored(blob_id, path)
        return self.real_text(blob_id, path, stored) if path.endswith(".proto") else stored

    def real_text(
        self, blob_id: str, path: str, stored: bytes, read_beside: Callable[[str], bytes | None] | None = None
    ) -> bytes:
        """Of a schema that a filter may have scrambled. `read_beside` gives the other files of its snapshot."""
        if b"\0" not in stored and _OPENING.search(stored):
            return stored

        from proto_guard.sources.filters import StoredSchema

        if blob_id in self._unscrambled:
            return self._unscrambled[blob_id]
        text = StoredSchema(self.root, self._location, blob_id, path).real_text(stored, read_beside)
        if text != stored:
            self._unscrambled[blob_id] = text
        return text

    def stored(self, blob_id: str, path: str) -> bytes:
        if found := self.read_object(blob_id):
            return found.data
        size = self.start("cat-file", "-s", blob_id).attempt()
        ANY_FILE.check(path, int(size or 0))
        raise Unreadable(
            f"git lacks the content of {path} (object {blob_id[:12]})",
            "in a partial clone, make its remote reachable or run `git fetch --refetch`; otherwise run `git fsck`",
        )

    def commit(self, revision: str) -> str | None:
        """None if it names none. For HEAD that means a branch with no commit yet: one that is unreadable raises."""
        if revision not in self._commits:
            found = self.read_object(revision)
            if found and found.kind == "tag":
                found = self.read_object(f"{found.id}^{{commit}}")
            if not found or found.kind != "commit":
                if revision == "HEAD" and self._damage_to_head:
                    raise Unreadable(f"git cannot read HEAD: {self._damage_to_head}", _REPAIR)
                return None
            self._commits[revision] = found.id
        return self._commits[revision]

    @cached_property
    def _damage_to_head(self) -> str | None:
        """Why HEAD gives no commit; None if it never had one."""
        if commit := self._answer("rev-parse", "--quiet", "--verify", "HEAD"):
            return f"its commit, {commit[:12]}, is missing or damaged"
        branch = decode_path(self.start("symbolic-ref", "--quiet", "HEAD").attempt() or b"").strip()
        if not branch:
            return "the ref of its branch is empty or corrupt"
        # Deleting a branch deletes its log too.
        if read_if_present(self.common_dir / "logs", branch):
            return f"{branch} is lost, though its log shows that it had commits"
        return None

    def parents(self, commit: str) -> list[str]:
        """Read from the object, which lists them even where a shallow clone lacks them."""
        found = self.read_object(commit)
        if not found:
            raise Unreadable(f"git cannot read the commit {commit[:12]}", _REPAIR)
        header = found.data.partition(b"\n\n")[0]
        return [parent.decode() for parent in re.findall(rb"^parent (\w+)$", header, re.MULTILINE)]

    def request_tree(self, commit: str | None) -> None:
        if commit and commit not in self._trees:
            self._request(*_TREE, commit)

    def tree(self, commit: str | None) -> Listing:
        if not commit:
            return Listing(b"")
        if commit not in self._trees:
            self._trees[commit] = Listing(self.start(*_TREE, commit).output())
        return self._trees[commit]

    def request_index(self) -> None:
        self._request(*_INDEX)

    @cached_property
    def index(self) -> Listing:
        return Listing(self.start(*_INDEX).output())

    def request_staged_schemas(self) -> None:
        self._request(*_STAGED_SCHEMAS)

    def staged_schemas(self) -> Listing:
        """Much less to read than the whole index."""
        return Listing(self.start(*_STAGED_SCHEMAS).output())

    def touched(self, old: str | None, new: str | None = None) -> Touched:
        """From one commit to another or, with no `new`, to the index. With no `old` commit, that is everything."""
        raw = ("--raw", "--no-renames", "--ignore-submodules=none", "-z")
        arguments = ("diff-tree", "-r", *raw, old or "", new) if new else ("diff-index", "--cached", *raw, old or "")
        output = None
        if old:
            command = self.start(*arguments, "--")
            output = command.attempt()
            if output is None and (old != "HEAD" or self.commit(old)):
                raise command.failure()
        if output is None:
            return Touched((self.tree(new) if new else self.index).paths(), has_pointers=True)
        fields = _paths(output)
        modes = {mode for record in fields[::2] for mode in record[1:].split(" ")[:2]}
        return Touched(fields[1::2], not modes.isdisjoint((FILE_LINK, SUBMODULE)))

    def moved_submodules(self, paths: Iterable[str]) -> list[str]:
        """Those that have another commit checked out than the index pins."""
        literal = (f":(literal){path}" for path in paths)
        return _paths(
            self.start("diff-files", "--name-only", "--ignore-submodules=dirty", "-z", "--", *literal).output()
        )

    def request_disk_status(self, *patterns: str) -> None:
        self._request(*_MODIFIED, *patterns)
        self._request(*_UNTRACKED, "--", *patterns)

    def disk_status(self, *patterns: str) -> dict[str, DiskState]:
        """Files that may differ from the index."""
        self.request_disk_status(*patterns)
        tracked = _paths(self.start(*_MODIFIED, *patterns).output())
        status = {record[2:]: _disk_state(record[0]) for record in tracked if record[0] != "H"}
        for path in _paths(self.start(*_UNTRACKED, "--", *patterns).output()):
            status[path] = "untracked"
        return status

    def search_disk(self, words: Iterable[str]) -> list[str] | None:
        """The tracked .proto files on disk that hold one of the words or are UTF-16; None if git could not say."""
        plain = ("--no-color", "--no-recurse-submodules", "--no-textconv", "--full-name", "--text")
        command = self.start("grep", *plain, "-l", "-z", "-w", "-F", "-f", "-", "--", "*.proto")
        found = command.attempt(b"\n".join([*map(encode_path, words), b"\xff"]) + b"\n")
        return None if command.complaint or command.process.returncode not in (0, 1) else _paths(found or b"")

    def untracked(self, *, ignored: bool) -> list[str]:
        """Untracked files. A nested repository, or a wholly ignored folder, is one entry that ends in a slash."""
        which = ("-i", "--directory") if ignored else ()
        return _paths(self.start(*_UNTRACKED, *which).output())

    def ignored(self, paths: list[str]) -> list[str]:
        command = self.start("check-ignore", "-z", "--stdin")
        return _paths(command.attempt(b"".join(encode_path(path) + b"\0" for path in paths)) or b"")

    def tags(self) -> dict[str, str]:
        """Each tag's commit."""
        rows = self._refs("%(refname:strip=2) %(objecttype) %(objectname) %(*objecttype) %(*objectname)", "refs/tags")
        # A tag may also be of a file, or of another tag.
        commits = {name: target if kind == "commit" else self.commit(target) for name, *_, kind, target in rows}
        return {name: commit for name, commit in commits.items() if commit}

    def tag_times(self) -> dict[str, int]:
        """A lightweight tag has only its commit's."""
        rows = self._refs("%(refname:strip=2) %(creatordate:unix)", "refs/tags")
        return {name: int(time) for name, *dated in rows for time in dated}

    def commit_time(self, commit: str) -> int:
        return int(self.walk([commit], (), "-1", "--timestamp")[0].split()[0])

    def branches(self) -> list[Branch]:
        """The local ones first."""
        rows = self._refs("%(refname) %(objectname) %(symref)", "refs/heads", "refs/remotes")
        defaults = {target for _, _, *link in rows for target in link}
        found = []
        for ref, commit, *link in rows:
            if ref.startswith("refs/heads/"):
                found.append(Branch(ref.removeprefix("refs/heads/"), commit))
            elif not link:
                remote, _, name = ref.removeprefix("refs/remotes/").partition("/")
                found.append(Branch(name, commit, remote, ref in defaults))
        return found

    def current_branch(self) -> str:
        return self.link_target("HEAD").removeprefix("refs/heads/")

    def _refs(self, format: str, *which: str) -> list[list[str]]:
        lines = decode_path(self.start("for-each-ref", f"--format={format}", *which).output()).split("\n")
        return [line.split() for line in lines if line]

    def walk(self, tips: Iterable[str], known: Iterable[str], *options: str, paths: Sequence[str] = ()) -> list[str]:
        """The lines that `rev-list` prints for the commits that a tip has and no known commit has."""
        if not (revisions := "".join(f"{tip}\n" for tip in tips)):
            return []
        revisions += "".join(f"^{commit}\n" for commit in known)
        return (
            self.start("rev-list", *options, "--stdin", "--", *paths).output(revisions.encode()).decode().splitlines()
        )

    def beyond(self, commit: str, others: Iterable[str]) -> tuple[list[str], list[str]]:
        """The commits in its history that none of the others has, and those of theirs that these directly follow."""
        lines = self.walk([commit], others, "--boundary")
        return [line for line in lines if line[0] != "-"], [line[1:] for line in lines if line[0] == "-"]

    def edits(self, commits: Sequence[str], pathspecs: Sequence[str]) -> list[Edit]:
        """What each commit did to plain files. A merge has only those that differ from all its parents."""
        if not commits:
            return []
        raw = ("-r", "-c", "--root", "--raw", "--no-renames", "--no-abbrev", "-z")
        command = self.start("diff-tree", "--stdin", *raw, "--", *pathspecs)
        fields = iter(_paths(command.output("".join(f"{commit}\n" for commit in commits).encode())))
        edits, commit = [], ""
        for field in fields:
            if not field.startswith(":"):
                commit = field
                continue
            *words, _ = field.lstrip(":").split()
            modes, ids = words[: len(words) // 2], words[len(words) // 2 :]
            *before, after = (id if mode.startswith("100") else None for mode, id in zip(modes, ids, strict=True))
            edits.append(Edit(commit, next(fields), tuple(before), after))
        return edits

    def independent(self, commits: Sequence[str]) -> list[str]:
        """Those from which none of the others descends."""
        if len(commits) < 2:
            return list(commits)
        return self.start("merge-base", "--independent", *commits).output().decode().split()

    def blob_ids(self, commits: Sequence[str], path: str) -> list[str | None]:
        """The file's id in each commit, without listing any of them."""
        if unknown := [commit for commit in dict.fromkeys(commits) if (commit, path) not in self._blob_ids]:
            self._blob_ids.update(zip(((it, path) for it in unknown), self._read_blob_ids(unknown, path), strict=True))
        return [self._blob_ids[commit, path] for commit in commits]

    def _read_blob_ids(self, commits: Sequence[str], path: str) -> list[str | None]:
        if "\n" in path or "\r" in path:  # which would end the request
            return [entry.id if (entry := self.tree(commit).get(path)) else None for commit in commits]
        names = b"".join(encode_path(f"{commit}:{path}\n") for commit in commits)
        lines = self.start("cat-file", "--batch-check=%(objectname)").output(names).splitlines()
        ids = [None if line.endswith(b" missing") else line.decode() for line in lines]
        for commit, blob_id in zip(commits, ids, strict=True):
            if not blob_id and not self._lacks_path(commit, path):
                raise Unreadable(f"git cannot read {path} in the commit {commit[:12]}", _REPAIR)
        return ids

    def _lacks_path(self, commit: str, path: str) -> bool:
        """git says "missing" of a lost object too, so the nearest folder that it can read must not list the path."""
        modes = rb"(100\d\d\d|120000)"
        while path:
            path, _, name = path.rpartition("/")
            if folder := self.read_object(f"{commit}:{path}"):
                entry = modes + re.escape(encode_path(f" {name}\0"))
                return folder.kind != "tree" or not re.search(entry, folder.data)
            modes = b"40000"
        return False

    def check_out(self, commit: str, folder: Path) -> None:
        """Into a new repository, which borrows this one's objects. No hook runs, and nothing is recorded."""
        algorithm = ["--object-format=sha256"] if len(commit) == 64 else []
        Command(self.root, ("init", "--quiet", "--template=", *algorithm, str(folder)), {}).output()
        own = folder / ".git"
        (own / "objects" / "info" / "alternates").write_bytes(encode_path(f"{self.common_dir / 'objects'}\n"))
        (own / "shallow").write_text(f"{commit}\n")
        off = ("core.sparseCheckout", "core.splitIndex", "core.fsmonitor", "index.sparse", "submodule.recurse")
        settings = [word for it in (*(f"{name}=false" for name in off), f"core.hooksPath={own}") for word in ("-c", it)]
        location = {"GIT_DIR": str(self.git_dir), "GIT_WORK_TREE": str(folder), "GIT_INDEX_FILE": str(own / "index")}
        # Through this repository, which can fetch what a partial clone lacks.
        Command(folder, (*settings, "read-tree", "--reset", "-u", commit), location).output()
        Command(folder, ("-c", f"core.hooksPath={own}", "update-ref", "--no-deref", "HEAD", commit), {}).output()

    def remote_url(self, remote: str) -> str:
        return self._answer("config", "--get", f"remote.{remote}.url")

    def is_on_remote(self, commit: str, remote: str) -> bool:
        return bool(self._words("for-each-ref", "--count=1", f"--contains={commit}", f"refs/remotes/{remote}"))

    def link_target(self, ref: str) -> str:
        """What a symbolic ref such as HEAD points to; empty if it is none."""
        return self._answer("symbolic-ref", "--quiet", ref)

    def merge_base(self, one: str, *others: str) -> str | None:
        return self._answer("merge-base", one, *others) or None

    def history(self, commit: str, base_names: Iterable[str], limit: int) -> list[str]:
        """The first-parent commits, newest first, that changed a file with one of these base names."""
        patterns = [":(glob)**/" + re.sub(r"[][*?\\]", "?", name) for name in sorted(base_names)]
        patterns = patterns if len(patterns) <= _MAX_PATTERNS else ["*.proto"]
        return self._words("rev-list", "--first-parent", f"--max-count={limit}", commit, "--", *patterns)

    def shallow_edge(self) -> set[str]:
        """The commits at which a shallow clone ends; empty in a full clone."""
        listed = decode_path(read_if_present(self.common_dir, "shallow") or b"").split()
        return set(filter(self.commit, listed))  # the list may outlive a commit

    def cut_commits(self) -> set[str]:
        """Those whose parents this clone lacks. A shallow clone that ends at the root commits lacks nothing."""
        return set(filter(self.parents, self.shallow_edge()))

    def history_is_cut(self) -> bool:
        return bool(self.cut_commits())

    @cached_property
    def remotes(self) -> list[str]:
        return self._words("remote")

    def remote(self) -> str:
        return "origin" if "origin" in self.remotes or not self.remotes else self.remotes[0]

    def notice_new_objects(self) -> None:
        """After a fetch."""
        self._objects.stop()

    def close(self) -> None:
        self._objects.stop()
        while self._requested:
            self._requested.popitem()[1].stop()
        for submodule in filter(None, self._submodules.values()):
            submodule.close()
