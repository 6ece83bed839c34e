"""A team's project with a remote, and this checkout as a git repository that jobs can install from."""

import os
import shlex
import shutil
import subprocess
import sys
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

from aftershock.review import stores
from aftershock.review.snapshots import surfaces
from aftershock.review.stores.interface import Store
from aftershock.system.surfaces import codec as surface_file

import programs

SETUP = "scripts/setup-pipelines"
SHIPPED = ["pyproject.toml", "README.md", "LICENSE", "action.yml", ".pre-commit-hooks.yaml", "src", "templates"]
TAX = "def rate():\n    return {}\n"
TEST = "import cart\n\ndef test_{0}():\n    assert cart.{0}()\n"
MEMORY_REF = "refs/aftershock/memory"
USERS = ("total", "refund", "quote")
LINK_TREE = "import os, shutil, sys; shutil.copytree(*sys.argv[1:], True, copy_function=os.link, dirs_exist_ok=True)"


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    for name in SHIPPED:
        if (programs.ROOT / name).is_dir():
            shutil.copytree(programs.ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(programs.ROOT / name, folder / name)
    alone = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_SYSTEM": os.devnull}
    who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], [*who, "commit", "-m", "release"], ["tag", "v1"]):
        subprocess.run(["git", *command], cwd=folder, env=alone, check=True, capture_output=True)
    return folder


@pytest.fixture(scope="session")
def offline_pip():
    wheels = programs.TOOLS / "wheels"
    programs.needed(wheels.is_dir(), "The wheels folder", SETUP)
    return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(wheels)}


@pytest.fixture(scope="session")
def warm_python(offline_pip, tmp_path_factory):
    """A Python whose new venvs come with pip, the build backend and our dependencies, but not us or an extra."""
    folder = tmp_path_factory.mktemp("warm")
    project = tomllib.loads((programs.ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    needed = [*project["build-system"]["requires"], *project["project"]["dependencies"]]
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    subprocess.run([folder / "venv/bin/python", "-m", "pip", "install", "-q", *needed], env=offline_pip, check=True)
    python, copy = shlex.quote(sys.executable), shlex.join(["-I", "-c", LINK_TREE, str(folder / "venv")])
    (folder / "python3").write_text(
        f'#!/bin/sh\n[ "$1 $2 $3" = "-I -m venv" ] || exec {python} "$@"\n'
        f'[ -e "$4/pyvenv.cfg" ] || exec {python} {copy} "$4"\n'
    )
    (folder / "python3").chmod(0o755)
    return folder / "python3"


@pytest.fixture
def warm_up(job_environment, warm_python):
    """After a call, jobs still build and install aftershock, and save the time that all the rest takes."""
    path = f"{warm_python.parent}{os.pathsep}{job_environment['PATH']}"
    return lambda: job_environment.update(PATH=path, PIP_NO_BUILD_ISOLATION="0")  # pip reads this one backwards


@pytest.fixture
def warm(warm_up):
    warm_up()


@pytest.fixture
def job_environment(tmp_path, offline_pip):
    """That of a runner whose pip has no network."""
    for name in ("home", "tmp"):
        (tmp_path / name).mkdir()
    return {name: value for name, value in os.environ.items() if name.startswith("GIT_")} | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), programs.search_path()]),
        "HOME": str(tmp_path / "home"),
        "TMPDIR": str(tmp_path / "tmp"),
        "PIP_NO_COMPILE": "0",  # pip reads this one backwards
        **offline_pip,
    }


class Shop:
    """Three functions use the rate. A change to it fails until they have tests."""

    def __init__(self, repo, folder):
        self.repo, self.ran = repo, folder / "ran"
        trap = f"open({str(self.ran)!r}, 'a').write(__name__)\n"
        cart = "import tax\n" + "".join(f"\ndef {name}():\n    return tax.rate()\n" for name in USERS)
        repo.commit(
            {"tax.py": TAX.format(1), "cart.py": cart, "tests/test_nothing.py": "def test_nothing():\n    assert 1\n"}
            | {f"{name}.py": trap for name in ("pip", "venv", "aftershock", "sitecustomize", "json")}
        )
        repo.git("clone", "-q", "--bare", ".", str(folder / "origin.git"))
        repo.git("remote", "add", "origin", str(folder / "origin.git"))
        self.push()
        repo.git("remote", "set-head", "origin", "main")

    def push(self, files=None):
        commit = self.repo.commit(files)
        self.repo.git("push", "-q", "origin", "HEAD")
        return commit

    def change_rate(self, branch="topic", rate=2):
        self.repo.git("switch", "-q", "-c", branch, "main")
        return self.push({"tax.py": TAX.format(rate)})

    def add_tests(self, names=USERS):
        return self.push({f"tests/test_{name}.py": TEST.format(name) for name in names})

    def memory(self):
        """The copy that the remote has."""
        return self.repo.git("-C", self.repo.git("remote", "get-url", "origin"), "show", f"{MEMORY_REF}:memory.jsonl")

    def exported(self):
        """The commit of the surface in the configured store."""
        with closing(stores.connect(stores.configured_url(), write=False)) as connection:
            content = surfaces.get(Store(connection, "acme/shop"))
        return content and surface_file.unpacked(content).commit


@pytest.fixture
def shop(repo, tmp_path):
    repo.write({".gitignore": ".aftershock/\n.gitlab-ci-local/\n"})
    shop = Shop(repo, tmp_path)
    yield shop
    assert not shop.ran.exists(), f"The project's own code ran: {shop.ran.read_text()}"


@pytest.fixture
def gitlab_ci_local(job_environment):
    script = Path(__file__).parent / "node_modules/gitlab-ci-local/dist/index.js"
    programs.needed(script.exists(), "gitlab-ci-local", SETUP)
    programs.program("rsync", SETUP)
    command = [programs.program("node", SETUP), script, "--no-color", "--force-shell-executor", "--shell-isolation"]

    def run(repo, variables, *args):
        given = [f"--variable={name}={value}" for name, value in variables.items()]
        environment = job_environment | {"GCL_IGNORE_PREDEFINED_VARS": ",".join(variables)}
        return subprocess.run(
            [*command, *args, *given], cwd=repo.path, env=environment, capture_output=True, encoding="utf-8"
        )

    return run
