"""The GitHub Action's first step: puts proto-guard and what it needs into a new virtual environment.

Private: action.yml runs this file with that environment's Python, so it can import only the standard library.
Every run pays for this step. So it installs no pip where the runner has one, and builds no wheel: the package is
plain Python, and is copied.
"""

import ast
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_PIP_INDEX_VARIABLES = ("PIP_INDEX_URL", "PIP_NO_INDEX")
_UV_INDEX_VARIABLES = ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_INDEX")
_HAS_PYTHON_OPTION = "import pip, sys; sys.exit([int(it) for it in pip.__version__.split('.')[:2]] < [22, 3])"


def requirements() -> list[str]:
    """Python 3.10 has no TOML reader, but this array is a Python list too."""
    project = (_PACKAGE.parent / "pyproject.toml").read_text(encoding="utf-8")
    (array,) = re.findall(r"^dependencies = (\[.*?^\])", project, re.MULTILINE | re.DOTALL)
    return list(ast.literal_eval(array))


def _wanted() -> list[str]:
    """A new environment has no version to keep, and both installers would warn of that extra in every log."""
    return [requirement.replace("[keep-installed-version]", "") for requirement in requirements()]


def _succeeds(*command: str, folder: str | None = None) -> bool:
    return subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL).returncode == 0


def _only_pip_knows_the_index() -> bool:
    return any(map(os.environ.get, _PIP_INDEX_VARIABLES)) and not any(map(os.environ.get, _UV_INDEX_VARIABLES))


def _install_with_uv(uv: str) -> bool:
    # Not in the checkout, where a uv.toml could choose the index.
    if _succeeds(uv, "pip", "install", "--quiet", "--python", sys.executable, *_wanted(), folder=sys.prefix):
        return True
    print("uv could not install what proto-guard needs; trying pip", flush=True)
    return False


def _install_with_pip(runner_python: str) -> bool:
    if subprocess.run([runner_python, "-I", "-c", _HAS_PYTHON_OPTION], capture_output=True).returncode == 0:
        pip = [runner_python, "-I", "-m", "pip", "--python", sys.executable]
    elif _succeeds(sys.executable, "-I", "-m", "ensurepip"):
        pip = [sys.executable, "-I", "-m", "pip"]
    else:
        print(f"{runner_python} has neither pip 22.3 or later nor ensurepip; add actions/setup-python first")
        return False
    flags = ("--quiet", "--disable-pip-version-check", "--no-input", "--no-compile")
    return _succeeds(*pip, "install", *flags, *_wanted())


def install(runner_python: str, uv: str) -> bool:
    """`uv` is empty if the runner has none."""
    uv_did_it = uv and not _only_pip_knows_the_index() and _install_with_uv(uv)
    if not uv_did_it and not _install_with_pip(runner_python):
        return False
    copy = Path(sysconfig.get_path("purelib"), _PACKAGE.name)
    shutil.copytree(_PACKAGE, copy, ignore=shutil.ignore_patterns("__pycache__"))
    return True


if __name__ == "__main__":
    sys.exit(0 if install(*sys.argv[1:]) else 1)
