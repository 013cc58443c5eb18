"""Scratch repositories to measure in, and the edits made to them."""

import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

_FIELD = re.compile(r"^( +(?:optional |repeated )?)(string|int64|fixed64|bool)( \w+ = \d+)", re.MULTILINE)
_MESSAGE = re.compile(r"^message (\w+) \{\n.*?^\}\n", re.MULTILINE | re.DOTALL)
_IMPORT = re.compile(r'^import (?:public )?"(.+?)";', re.MULTILINE)


class Tree:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.paths = sorted(root.rglob("*.proto"))
        self.git("init", "-q", "-b", "main")
        self.git("config", "gc.auto", "0")
        self.commit()
        self.git("repack", "-adq")
        self.git("branch", "as-copied")

    @classmethod
    def copy_of(cls, source: Path, root: Path, leave_out: list[str]) -> "Tree":
        """The source's .proto files alone, so that neither tool has any configuration."""
        for file in source.rglob("*.proto"):
            relative = file.relative_to(source)
            if not any(relative.is_relative_to(folder) for folder in leave_out):
                (root / relative).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, root / relative)
        return cls(root)

    @classmethod
    def synthetic(cls, root: Path, files: int, fields: int = 10) -> "Tree":
        """Packages of ten files, each of five messages. All import one common file."""
        common = "message Id {\n  string value = 1;\n}\nmessage Spare {\n  string value = 1;\n}\n"
        texts = {"common/id.proto": f'syntax = "proto3";\npackage common;\n{common}'}
        for index in range(files - 1):
            body = "".join(f"  string field_{number} = {number};\n" for number in range(2, fields + 1))
            messages = "".join(f"message M{index}x{each} {{\n  common.Id id = 1;\n{body}}}\n" for each in range(5))
            head = f'syntax = "proto3";\npackage p{index // 10};\nimport "common/id.proto";\n'
            texts[f"p{index // 10}/f{index}.proto"] = head + messages
        for name, text in texts.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        return cls(root)

    def git(self, *arguments: str) -> None:
        identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")
        subprocess.run(["git", *identity, *arguments], cwd=self.root, check=True, capture_output=True)

    def commit(self) -> None:
        self.git("add", "-A")
        self.git("commit", "-q", "--no-verify", "--allow-empty", "-m", "step")

    def restore(self) -> None:
        self.git("reset", "-q", "--hard", "as-copied")
        self.git("clean", "-qfd")

    def typical_file(self) -> Path:
        """The file of median size among those with a field to break."""
        usable = [path for path in self.paths if _FIELD.search(_read(path)) and "extend " not in _read(path)]
        return sorted(usable, key=lambda path: path.stat().st_size)[len(usable) // 2]

    def break_fields(self, path: Path, count: int = 1) -> None:
        """With a count of 0, every field."""
        _write(path, _FIELD.sub(r"\1sint32\3", _read(path), count=count))

    def add_message(self, path: Path, name: str) -> None:
        _write(path, f"{_read(path)}\nmessage {name} {{\n  string value = 1;\n}}\n")

    def add_message_everywhere(self) -> None:
        for index, path in enumerate(self.paths):
            self.add_message(path, f"BenchmarkAddition{index}")

    def write_routes(self, count: int) -> None:
        """One service, whose routes do not overlap. Half of them end in a variable, and half in the same word."""
        head = 'syntax = "proto3";\npackage rest;\nimport "google/api/annotations.proto";\n'
        paths = (f"/v1/shelves{index}/{{id}}{'/books' * (index % 2)}" for index in range(count))
        rpcs = "".join(
            f'  rpc Get{index}(Item) returns (Item) {{ option (google.api.http).get = "{path}"; }}\n'
            for index, path in enumerate(paths)
        )
        _write(self.root / "rest.proto", f"{head}message Item {{ string id = 1; }}\nservice Library {{\n{rpcs}}}\n")

    def commit_spare_message(self) -> Path:
        """Give the most imported file a message that can then be deleted with everything still compiling."""
        counts = Counter(name for path in self.paths for name in _IMPORT.findall(_read(path)))
        path = next(self.root / name for name, _ in counts.most_common() if (self.root / name).exists())
        self.add_message(path, "BenchmarkSpare")
        self.commit()
        return path

    def delete_last_message(self, path: Path) -> None:
        text = _read(path)
        *_, last = _MESSAGE.finditer(text)
        _write(path, text[: last.start()] + text[last.end() :])

    def tag_releases(self, count: int) -> list[str]:
        """Each release adds a message to one file."""
        tags = [f"v1.{number}.0" for number in range(count)]
        for number, tag in enumerate(tags):
            self.add_message(self.paths[number % len(self.paths)], f"BenchmarkRelease{number}")
            self.commit()
            self.git("tag", tag)
        return tags


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="surrogateescape")


def _write(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", errors="surrogateescape")
