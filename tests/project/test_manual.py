"""The manual: its commands run and print what it shows, its settings load, and its links lead somewhere."""

import json
import re
import sys
from xml.etree import ElementTree

import pytest
import yaml
from support import PROJECT, Repo, run, write

from proto_guard.config.load import load_settings

PAGES = sorted([*PROJECT.glob("*.md"), *PROJECT.glob("docs/**/*.md")])
STEP = re.compile(r"```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)
CART = """\
syntax = "proto3";
package shop;
message Cart {
  int64 cents = 1;
  string coupon = 2;
  repeated string items = 3;
}
"""
SHOP = """\
from cart_pb2 import Cart

decode = Cart.FromString


def relay(data):
    return decode(data).SerializeToString()
"""
GIFT = "sed 's/^}/  bool gift = 4;\\n}/' ../cart.proto > cart.proto"
SIDES = "mkdir old new; cp cart.proto old; cp cart.proto new"
# Each page starts with cart.proto released. What its reader has done is run before the block with the words.
BEFORE = {
    "breaks.md": {"--language java": "sed 's/^}/  int32 items_count = 4;\\n}/' ../cart.proto > cart.proto"},
    "refused.md": {"check": "sed /coupon/d ../cart.proto > cart.proto"},
    "hooks-and-ci.md": {},
    "teams.md": {"--release": f"{GIFT}; git add -A; git commit -qm gift"},
    "fixtures.md": {"crosscheck": f"{GIFT}; proto-guard fixtures update"},
    "configuration.md": {"compare": SIDES},
    "real-data.md": {
        "replay": "printf '0801\\n0880e497d012\\n0803\\n' > carts.hex; sed s/int64/int32/ ../cart.proto > cart.proto",
        "fixtures add": "git checkout -q cart.proto; proto-guard init --fixtures",
    },
}
needs_a_shell = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell and terminal")


def read(page):
    return (PROJECT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", read(page), re.DOTALL)


def follow(folder, page, scratch, before=None):
    # As if installed from a wheel, so that the hook is the command on PATH, and pre-commit has nothing to download.
    record = {"METADATA": "Name: proto-guard\n", "direct_url.json": json.dumps({"url": "file:///a.whl"})}
    write(scratch / "site/proto_guard-0.dist-info", record)
    environment = {"PYTHONPATH": "site", "PRE_COMMIT_HOME": "cache", "TMPDIR": "."}
    environment = {name: str(scratch / place) for name, place in environment.items()}
    steps = STEP.findall(re.sub(r"### Recipes\n\n```sh", "", read(page)))  # tests_apart/producers runs those
    assert steps
    waiting = dict(before or {})
    for commands, excerpt in steps:
        prepared = "".join(f"{waiting.pop(words)}\n" for words in list(waiting) if words in commands)
        result = run(folder, "sh", "-ec", f"exec 2>&1\n{prepared}{commands}pwd", env=environment)
        is_refused = bool(re.search(r"error[:\[]|changes value", excerpt))
        assert result.code == int(is_refused), commands + result.out
        for line in excerpt.splitlines():
            assert line in result.out, commands + result.out
        if not is_refused:
            folder = result.out.splitlines()[-1]
    assert not waiting


@pytest.fixture
def shop(tmp_path):
    write(tmp_path, {"cart.proto": CART})
    repo = Repo.create(tmp_path / "shop")
    repo.write({"cart.proto": CART, "shop.py": SHOP, "test_cart.py": blocks("docs/fixtures.md", "python")[0]})
    assert run(repo.root, sys.executable, "-m", "grpc_tools.protoc", "-I.", "--python_out=.", "cart.proto").code == 0
    repo.commit(tag="v1.0.0")
    return repo


@needs_a_shell
def test_the_tutorial_runs_as_written(tmp_path):
    follow(tmp_path, "docs/tutorial.md", tmp_path)


@needs_a_shell
@pytest.mark.parametrize("page", BEFORE)
def test_each_pages_commands_print_what_it_shows(shop, tmp_path, page):
    follow(shop.root, f"docs/{page}", tmp_path, BEFORE[page])


def test_no_page_has_commands_that_nothing_runs():
    with_commands = {page.name for page in PROJECT.glob("docs/**/*.md") if re.search("```(sh|console)", read(page))}
    assert with_commands == {"tutorial.md", *BEFORE}


def test_the_python_example_runs(shop):
    shop.write({"old/cart.proto": CART, "new/cart.proto": CART})
    result = run(shop.root, sys.executable, "-c", blocks("docs/reference/python.md", "python")[0])
    assert result.code == 0, result.err


@pytest.mark.parametrize("page", [it for it in PAGES if "docs" in it.parts[-3:]], ids=lambda page: page.name)
def test_settings_and_workflows_load(page, tmp_path):
    assert all(load_settings(tmp_path, {"proto-guard.toml": it.encode()}.get).file for it in blocks(page, "toml"))
    assert all(isinstance(yaml.safe_load(it), dict) for it in blocks(page, "yaml"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)\s]+)\)", read(page)):
        path, _, anchor = target.partition("#")
        linked = page.parent / path if path else page
        assert linked.exists(), target
        headings = re.findall(r"(?m)^#+ (.*)", read(linked)) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings], target


def test_the_page_of_commands_is_current(tmp_path):
    written = run(tmp_path, sys.executable, PROJECT / "docs/write_commands.py")
    assert written.out == read("docs/reference/commands.md"), f"run `make docs`\n{written.err}"


@needs_a_shell
def test_the_picture_is_current(tmp_path):
    drawn = run(tmp_path, sys.executable, PROJECT / "docs/draw_refused_commit.py")
    assert drawn.out == read("docs/refused.svg"), f"run `make docs`\n{drawn.err}"
    assert "new code reads qty: 705032704" in "".join(ElementTree.fromstring(drawn.out).itertext())
