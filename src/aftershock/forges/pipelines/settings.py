"""What a pipeline must be told: the git URL to install aftershock from, and the default branch."""

import json
import re
from importlib import metadata
from pathlib import Path
from typing import Final
from urllib.parse import urlsplit
from urllib.request import url2pathname

from aftershock import git
from aftershock.git.base import default_base
from aftershock.git.remotes import host_and_path, remotes
from aftershock.model.errors import AftershockError

# Nothing in it means anything to YAML, a shell or a forge's expressions.
_PLAIN: Final = re.compile(r"git\+(https?|ssh|file)://[\w.~%+@:/-]+[\w/](#subdirectory=[\w./-]+)?", re.ASCII)
_SCP_LIKE: Final = re.compile(r"([\w.-]+@[\w.-]+):/?(.+)")
_FIX: Final = "Pass --install-url URL@COMMIT, with a git URL of aftershock that your CI can reach."


def install_url(given: str | None) -> str:
    """As pip takes it: by default, where this copy came from. It gets committed, so it never holds a credential."""
    url = "git+" + _spelled_out(_of_this_copy() if given is None else given.strip())
    if not _PLAIN.fullmatch(url):  # it is not quoted, since it may hold a token
        raise AftershockError(f"The install URL is not a plain https, ssh or file URL. {_FIX}")
    user = url.split("/")[2].rpartition("@")[0]
    if ":" in user or (user and not url.startswith("git+ssh:")):
        raise AftershockError("The install URL holds a credential, which would be committed. Give it without.")
    return url


def default_branch(repo: git.Repository, given: str | None) -> str | None:
    if given is not None:
        if "${{" in given or repo.git.attempt("check-ref-format", f"refs/heads/{given}").returncode:
            raise AftershockError(f"{given!r} is not a branch's name. Check --default-branch.")
        return given
    try:
        ref = default_base(repo)
    except AftershockError:
        if repo.find("HEAD"):
            return None
        ref = repo.git.output("symbolic-ref", "HEAD").decode().strip()  # before the first commit
    return ref.split("/", 3 if ref.startswith("refs/remotes/") else 2)[-1]


def _spelled_out(url: str) -> str:
    url = url.removeprefix("git+")
    return f"ssh://{short[1]}/{short[2]}" if (short := _SCP_LIKE.fullmatch(url)) else url


def _of_this_copy() -> str:
    try:
        record = json.loads(metadata.distribution("aftershock").read_text("direct_url.json") or "{}")
        if "dir_info" in record:
            return _of_clone(Path(url2pathname(urlsplit(record["url"]).path)))
        return _pinned(record["url"], record["vcs_info"]["commit_id"], record.get("subdirectory"))
    except (metadata.PackageNotFoundError, AftershockError, LookupError, TypeError, ValueError) as error:
        raise AftershockError(f"Cannot tell from which git server this copy of aftershock came. {_FIX}") from error


def _of_clone(folder: Path) -> str:
    """The newest commit of the clone's that `origin` has too, since CI can install no other; else the clone."""
    with git.Repository(folder) as clone:
        if clone.root != folder.resolve():
            raise LookupError("a copy within some other project")
        remote = remotes(clone).get("origin", "")
        tips = clone.git.output("rev-parse", "--remotes=origin").decode().split()
        if host_and_path(remote) and tips and (commit := clone.merge_base("HEAD", *tips)):
            return _pinned(remote, commit, None)
        return f"{clone.root.as_uri()}@{clone.resolve('HEAD')}"


def _pinned(url: str, commit: str, subdirectory: str | None) -> str:
    parts = urlsplit(_spelled_out(url))
    part = f"#subdirectory={subdirectory}" if subdirectory else ""
    if parts.scheme == "file":
        return f"{url}@{commit}{part}"
    if parts.scheme not in ("http", "https", "ssh") or not parts.hostname:
        raise LookupError("no server that CI can reach")
    # A job has no SSH key, and forges serve the same path over HTTPS.
    server = f"https://{parts.hostname}" if parts.scheme == "ssh" else f"{parts.scheme}://{parts.netloc.split('@')[-1]}"
    return f"{server}{parts.path}@{commit}{part}"
