"""A clone's remotes, and the name that they give the repository, which is the same in every clone and CI job."""

import re
from collections.abc import Mapping
from typing import Final

from aftershock.git.command import records
from aftershock.git.repository import Repository
from aftershock.support.environment import setting

_HOSTED: Final = re.compile(
    r"[\w+]+://(?:[^/]*@)?(?P<host>\[[^]]+\]|[^/:]+)(?::\d*)?/(?P<path>.+)"
    r"|(?:[^/]*@)?(?P<ssh_host>[^/:\\]{2,}):(?!//)(?P<ssh_path>.+)"
)
# A fork's pipeline belongs to the project that it targets.
_CI_VARIABLES: Final = ("CI_MERGE_REQUEST_PROJECT_PATH", "CI_PROJECT_PATH", "GITHUB_REPOSITORY")


def remotes(repo: Repository) -> dict[str, str]:
    """Each remote's name and URL. A URL may hold a token, so never show one."""
    listing = records(repo.git.attempt("config", "-z", "--get-regexp", r"^remote\..*\.url$").stdout)
    pairs = (record.partition("\n") for record in reversed(listing))  # git fetches from a remote's first URL
    return {key.removeprefix("remote.").removesuffix(".url"): url for key, _, url in pairs}


def by_rank(urls: Mapping[str, str]) -> list[tuple[str, str]]:
    """The project's own remote first: in a clone of a fork, that is `upstream`."""
    return sorted(urls.items(), key=lambda item: (item[0] != "upstream", item[0] != "origin", item[0]))


def host_and_path(url: str) -> tuple[str, str] | None:
    """None for a local repository."""
    if not (match := _HOSTED.fullmatch(url)):
        return None
    host, path = match["host"] or match["ssh_host"], match["path"] or match["ssh_path"]
    return host.strip("[]").lower(), path.strip("/").removesuffix(".git")


def repository_name(repo: Repository) -> str:
    """Such as `acme/shop`, in lower case. With only a local remote, or none, it is that folder's name."""
    if name := repo.given_name or configured_name():
        return name
    urls = [url for _, url in by_rank(remotes(repo))]
    projects = list(filter(None, map(_name_in, _CI_VARIABLES)))
    hosted = {_folder_name(found[1]) for found in map(host_and_path, urls) if found}
    # A job may also check out another repository, whose memory is not its project's.
    if projects and (not hosted or hosted.intersection(map(_folder_name, projects))):
        return projects[0]
    if urls and (found := host_and_path(urls[0])):
        return found[1].lower()
    return _folder_name(urls[0] if urls else str(repo.common_dir))


def configured_name() -> str:
    return _name_in("AFTERSHOCK_REPO_NAME")


def _name_in(variable: str) -> str:
    return (setting(variable) or "").lower()


def _folder_name(path: str) -> str:
    return re.split(r"[/\\]", re.sub(r"[/\\]*(?:\.git)?[/\\]*$", "", path))[-1].lower() or "repository"
