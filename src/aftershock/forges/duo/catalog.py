"""One project's part of the AI Catalog, over GraphQL."""

from collections.abc import Iterator, Mapping
from typing import Any, Final, Generic, TypeVar

import msgspec
from msgspec import Struct

from aftershock.forges.address import Address
from aftershock.support.web import Client, WebError

_T = TypeVar("_T")

_PAGE: Final = "pageInfo { hasNextPage endCursor }"
_ITEMS: Final = """query($path: ID!, $after: String) { project(fullPath: $path) {
  page: aiCatalogItems(first: 100, after: $after) { PAGE nodes { id name itemType project { id } } }
} }"""
_VERSION: Final = """query($id: AiCatalogItemID!) { aiCatalogItem(id: $id) { latestVersion {
  released
  ... on AiCatalogFlowVersion { definition }
  ... on AiCatalogAgentVersion { systemPrompt tools { nodes { id name } } }
} } }"""
_CONSUMERS: Final = """query($project: ProjectID!, $item: AiCatalogItemID!, $after: String) {
  page: aiCatalogConfiguredItems(projectId: $project, itemId: $item, first: 100, after: $after) {
    PAGE nodes { id flowTriggers { eventTypes active user { username } } }
  }
}"""
_TOOLS: Final = """query($after: String) {
  page: aiCatalogBuiltInTools(first: 100, after: $after) { PAGE nodes { id name } }
}"""


class Refusal(WebError):
    """GitLab understood the request, and gave these reasons against it."""


class Project(Struct):
    id: int
    path_with_namespace: str


class _Node(Struct):
    id: str


class Item(Struct, rename="camel"):
    id: str
    name: str
    item_type: str
    project: _Node | None


class _Tool(Struct):
    id: str
    name: str


class _Tools(Struct):
    nodes: list[_Tool]


class Version(Struct, rename="camel"):
    released: bool
    definition: str | None = None
    system_prompt: str | None = None
    tools: _Tools | None = None


class _User(Struct):
    username: str


class Trigger(Struct, rename="camel"):
    event_types: list[int]
    active: bool
    user: _User | None


class Consumer(Struct, rename="camel"):
    """An item as enabled in a project."""

    id: str
    flow_triggers: list[Trigger] | None


class _PageInfo(Struct, rename="camel"):
    has_next_page: bool
    end_cursor: str | None


class _Page(Struct, Generic[_T], rename="camel"):
    page_info: _PageInfo
    nodes: list[_T | None]
    """None stands for what the token may not see."""


class _Error(Struct):
    message: str


class _Answer(Struct):
    data: dict[str, Any] | None = None
    errors: list[_Error] = []


class _Payload(Struct):
    errors: list[str]


class Catalog:
    def __init__(self, client: Client, address: Address) -> None:
        self._client = client
        self._token = address.token
        self._endpoint = f"{str(client.url).rstrip('/').removesuffix('/v4')}/graphql"
        project = _as(Project, client.json("GET", address.route))
        self.path = project.path_with_namespace
        self.group = self.path.partition("/")[0]
        self.project_id = f"gid://gitlab/Project/{project.id}"

    def item(self, kind: str, name: str) -> Item | None:
        """The project's own. Names need not be unique, so the oldest stands for any others."""
        found = [
            item
            for item in self._all(Item, _ITEMS, {"path": self.path}, "project", "page")
            if (item.item_type, item.name, item.project) == (kind.upper(), name, _Node(self.project_id))
        ]
        return min(found, key=lambda item: (len(item.id), item.id), default=None)

    def latest_version(self, item: Item) -> Version:
        return _as(Version, _below(self._ask(_VERSION, {"id": item.id}), "aiCatalogItem", "latestVersion"))

    def consumer(self, item: Item) -> Consumer | None:
        return next(self._all(Consumer, _CONSUMERS, {"project": self.project_id, "item": item.id}, "page"), None)

    def tool_ids(self) -> dict[str, str]:
        return {tool.name: tool.id for tool in self._all(_Tool, _TOOLS, {}, "page")}

    def has_experiments_off(self) -> bool:
        """False too if that cannot be learned."""
        try:
            group = self._client.json("GET", f"/groups/{self.group}", params={"with_projects": "false"})
        except WebError:
            return False
        return isinstance(group, dict) and group.get("experiment_features_enabled") is False

    def mutate(self, name: str, arguments: Mapping[str, object]) -> None:
        """Never sent twice, unless it is certain that the first was not carried out."""
        text = f"mutation($input: {name[0].upper()}{name[1:]}Input!) {{ {name}(input: $input) {{ errors }} }}"
        if errors := _as(_Payload, _below(self._ask(text, {"input": arguments}, repeatable=False), name)).errors:
            raise self._refusal(errors)

    def _all(self, kind: type[_T], query: str, variables: Mapping[str, object], *place: str) -> Iterator[_T]:
        cursors: list[str | None] = [None]
        while True:
            data = self._ask(query.replace("PAGE", _PAGE), {**variables, "after": cursors[-1]})
            page = _as(_Page[Any], _below(data, *place))
            yield from (_as(kind, node) for node in page.nodes if node is not None)
            if not page.page_info.has_next_page:
                return
            if page.page_info.end_cursor in cursors:
                raise WebError("GitLab's list has no end.")
            cursors.append(page.page_info.end_cursor)

    def _ask(self, query: str, variables: Mapping[str, object], repeatable: bool = True) -> object:
        body = {"query": query, "variables": variables}
        answer = _as(_Answer, self._client.json("POST", self._endpoint, json=body, repeatable=repeatable))
        if answer.errors:
            raise self._refusal([error.message for error in answer.errors])
        return answer.data

    def _refusal(self, reasons: list[str]) -> Refusal:
        said = " ".join("; ".join(dict.fromkeys(reasons)).split())
        return Refusal(said.replace(self._token, "[token]") if self._token else said)


def _below(data: object, *place: str) -> object:
    for key in place:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _as(kind: type[_T], data: object) -> _T:
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        raise WebError(f"GitLab's answer is not of the expected form ({error}).") from error
