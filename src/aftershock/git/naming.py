"""The name by which a repository is known to others, the same in every clone and CI job."""

import re
from typing import Final

from aftershock.git.remotes import by_rank, host_and_path, remotes
from aftershock.git.repository import Repository
from aftershock.support.environment import setting

# A fork's pipeline belongs to the project that it targets.
_CI_VARIABLES: Final = ("CI_MERGE_REQUEST_PROJECT_PATH", "CI_PROJECT_PATH", "GITHUB_REPOSITORY")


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
