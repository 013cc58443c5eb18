"""An archive of schemas is read like a folder."""

import io
import tarfile
import zipfile

import pytest
from support import guard, proto, write

from proto_guard.sources import archive

OLD = {
    "api/depot/crate.proto": proto('import "depot/lid.proto"; message Crate { int64 qty = 1; Lid lid = 2; }'),
    "api/depot/lid.proto": proto("message Lid {}"),
}
NEW = {path: text.replace("int64", "string") for path, text in OLD.items()}
CRATE = OLD["api/depot/lid.proto"]


def tar(path, files, links=()):
    with tarfile.open(path, "w:gz" if path.name.endswith("gz") else "w") as packed:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            packed.addfile(member, io.BytesIO(text.encode()))
        for name, target in links:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = tarfile.SYMTYPE, target
            packed.addfile(member)


def found(result):
    return [(it["rule"], it["path"]) for it in result.findings]


@pytest.mark.parametrize("prefix", ["", "depot-1.0/"])
@pytest.mark.parametrize("name", ["old.zip", "old.tar", "old.tar.gz", "old.tgz"])
def test_what_git_packs_gives_the_verdict_of_the_commit(repo, tmp_path, name, prefix):
    repo.commit(OLD)
    repo.git("archive", f"--prefix={prefix}", "-o", tmp_path / name, "HEAD")
    repo.write(NEW)
    expected = found(repo.guard("check", "--format", "json"))
    assert expected
    assert found(repo.guard("check", "--against", tmp_path / name, "--format", "json")) == expected
    assert found(guard(tmp_path, "compare", name, "repo", "--format", "json")) == expected


@pytest.mark.parametrize(("old", "new"), [("v1/", "v2/"), ("main/", "main/"), ("", "v2/"), ("v1/", "")])
def test_two_archives_pair_and_the_later_one_has_the_settings(tmp_path, old, new):
    tar(tmp_path / "old.tar", {old + path: text for path, text in OLD.items()})
    files = NEW | {"proto-guard.toml": 'exclude = ["bad.proto"]', "bad.proto": "message {", "._bad.proto": "\0"}
    tar(tmp_path / "new.tar", {new + path: text for path, text in files.items()})
    [(_, path)] = found(guard(tmp_path, "compare", "old.tar", "new.tar", "--format", "json"))
    assert path.endswith("api/depot/crate.proto")


def test_a_top_folder_that_imports_name_is_kept(tmp_path):
    for name, files in (("old.tar", OLD), ("new.tar", NEW)):
        tar(tmp_path / name, {path.removeprefix("api/"): text for path, text in files.items()})
    [(_, path)] = found(guard(tmp_path, "compare", "old.tar", "new.tar", "--format", "json"))
    assert path.endswith("depot/crate.proto")


def test_links_lead_only_to_members(tmp_path):
    write(tmp_path, {"outside.proto": CRATE})
    links = [
        ("b.proto", "real/a.proto"),
        ("dir", "real"),
        ("real/up", ".."),
        ("c.proto", str(tmp_path / "outside.proto")),
    ]
    tar(tmp_path / "a.tar", {"real/a.proto": CRATE}, links)
    notices = []
    snapshot = archive.ArchiveSnapshot(tmp_path / "a.tar", "a.tar", notices)
    assert set(snapshot.ids) == {"real/a.proto", "b.proto", "dir/a.proto"}
    assert snapshot.links == {"b.proto": "real/a.proto"}
    assert notices == ["c.proto in a.tar was left out: it links to nothing in the archive"]


def test_a_bad_archive_is_refused_and_nothing_is_written(tmp_path, monkeypatch):
    folder = tmp_path / "work"
    write(folder, {"new/a.proto": CRATE, "text.zip": "no", "text.tgz": "no", "empty.tar": ""})
    tar(folder / "up.tar", {"a/../../a.proto": CRATE})
    tar(folder / "absolute.tar", {str(tmp_path / "a.proto"): CRATE})
    tar(folder / "many.tar", {f"{it}.txt": "" for it in range(6)})
    tar(folder / "large.tgz", {"a.proto": " " * 2**20})
    tar(folder / "cut.tar", OLD)
    write(folder, {"cut.tar": (folder / "cut.tar").read_bytes()[:1024]})
    for name, text, method in (
        ("large.zip", " " * 2**21, zipfile.ZIP_DEFLATED),
        ("bad.zip", CRATE, zipfile.ZIP_STORED),
    ):
        with zipfile.ZipFile(folder / name, "w", method) as packed:
            packed.writestr("a.proto", text)
    write(folder, {"bad.zip": (folder / "bad.zip").read_bytes().replace(b"Lid", b"Cap")})
    monkeypatch.setattr(archive, "ARCHIVE", archive.ARCHIVE._replace(size=2**20))
    monkeypatch.setattr(archive, "MOST_MEMBERS", 5)
    before = set(tmp_path.rglob("*"))
    for names, cause in (
        ("text.zip text.tgz empty.tar cut.tar bad.zip", "cannot read the archive"),
        ("up.tar absolute.tar", "outside its own folder"),
        ("many.tar large.tgz large.zip", "limit of"),
    ):
        for name in names.split():
            result = guard(folder, "compare", name, "new")
            assert result.code == 2 and cause in result.err, name
    assert set(tmp_path.rglob("*")) == before
