"""Where a project is hosted, and the token for it.

A token goes only to a host that the environment names, or to the forge's public one. A remote's URL alone never
chooses another, since a token that is set for one host would then follow any clone to its own.
"""

from base64 import b64encode
from collections.abc import Mapping
from typing import TYPE_CHECKING, Final
from urllib.parse import quote, urlsplit

from msgspec import Struct

from aftershock.git.remotes import by_rank, host_and_path, remotes
from aftershock.git.repository import Repository
from aftershock.model.answers.publishing import ForgeName
from aftershock.model.errors import AftershockError
from aftershock.support.environment import setting

if TYPE_CHECKING:
    from aftershock.support.web import Client


TOKEN_VARIABLES: Final[dict[ForgeName, tuple[str, ...]]] = {
    "GitLab": ("GITLAB_TOKEN",),
    "GitHub": ("GITHUB_TOKEN", "GH_TOKEN"),
}


class Address(Struct, frozen=True):
    forge: ForgeName
    server: str
    """The web address, without a final slash."""
    api: str
    """The root of the REST API: `.../api/v4` on GitLab."""
    project: str
    """A path such as `group/name`, or on GitLab a number."""
    remote: str = "origin"

    @property
    def token(self) -> str | None:
        return setting(*TOKEN_VARIABLES[self.forge])

    @property
    def route(self) -> str:
        """The project's path in the REST API."""
        if self.forge == "GitLab":
            return f"/projects/{quote(self.project, safe='')}"
        return f"/repos/{quote(self.project)}"

    @property
    def git_credentials(self) -> dict[str, str]:
        """For a clone that kept none. Git sends the header only to the forge's address, and follows no redirect."""
        if not self.token:
            return {}
        user = "oauth2" if self.forge == "GitLab" else "x-access-token"
        pair = b64encode(f"{user}:{self.token}".encode(errors="replace")).decode()
        return {f"http.{self.server}/.extraHeader": f"Authorization: Basic {pair}", "http.followRedirects": "false"}

    def client(self) -> "Client":
        from aftershock.support.web import Client

        if self.forge == "GitLab":
            # A job's own token cannot post, but can ask its GitLab for a merge request's target.
            job_token = not self.token and setting("CI_API_V4_URL") and setting("CI_JOB_TOKEN")
            headers = {"JOB-TOKEN": job_token} if job_token else {}
            return Client(self.forge, self.api, self.token, headers=headers, ca_file=setting("CI_SERVER_TLS_CA_FILE"))
        headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
        return Client(self.forge, self.api, self.token, headers=headers)


def address_of(forge: ForgeName, repo: Repository) -> Address:
    return (gitlab_address if forge == "GitLab" else github_address)(remotes(repo))


def gitlab_address(remotes: Mapping[str, str], project: str | None = None) -> Address:
    """From the variables of GitLab CI or of Duo's sandbox, or else GITLAB_HOST and the `remotes` (name to URL)."""
    api = (setting("CI_API_V4_URL") or "").rstrip("/")
    named = setting("CI_SERVER_URL", "GITLAB_BASE_URL", "GITLAB_HOST") or api.removesuffix("/api/v4")
    server = _with_scheme(named or "gitlab.com")
    # A fork's pipeline runs in the fork, but the merge request is in the project that it targets.
    project = project or setting("CI_MERGE_REQUEST_PROJECT_ID", "CI_PROJECT_ID")
    place = _place(remotes, server, project, "GITLAB_HOST", is_named=bool(named))
    return Address("GitLab", server, api or f"{server}/api/v4", *place)


def github_address(remotes: Mapping[str, str]) -> Address:
    """From the variables of GitHub Actions, or else GH_HOST and the `remotes` (name to URL)."""
    named, api = setting("GITHUB_SERVER_URL", "GH_HOST"), (setting("GITHUB_API_URL") or "").rstrip("/")
    server = _with_scheme(named or "github.com")
    host = _host(server)
    usual_api = f"https://api.{host}" if host == "github.com" or host.endswith(".ghe.com") else f"{server}/api/v3"
    place = _place(remotes, server, setting("GITHUB_REPOSITORY"), "GH_HOST", is_named=bool(named or api))
    return Address("GitHub", server, api or usual_api, *place)


def _place(
    remotes: Mapping[str, str], server: str, project: str | None, variable: str, *, is_named: bool
) -> tuple[str, str]:
    """The project, and its remote. A clone that is hosted elsewhere has a token for there, not for the public forge."""
    hosted = [(name, *found) for name, url in by_rank(remotes) if (found := host_and_path(url))]
    host = _host(server)
    here = [(name, path) for name, its_host, path in hosted if its_host == host]
    if project and (is_named or here or not hosted):
        return project, "origin"
    if not here:
        raise AftershockError(f"No remote of this clone is on {host}. Set {variable} to your server's address.")
    name, path = here[0]
    return f"/{path}".removeprefix(urlsplit(server).path + "/").lstrip("/"), name


def _with_scheme(server: str) -> str:
    return (server if "://" in server else f"https://{server}").rstrip("/")


def _host(server: str) -> str:
    try:
        return urlsplit(server).hostname or ""
    except ValueError:
        return ""
