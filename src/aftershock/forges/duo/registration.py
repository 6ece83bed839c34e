"""Bring the AI Catalog in line with a project's flow and agent.

Each step looks first, changes only what is missing, and looks again. So nothing is remembered between runs, a run may
stop anywhere, and a change whose answer was lost counts as made if it is there. Nothing is ever deleted.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Final, NamedTuple, TypeVar

from aftershock.forges.address import Address
from aftershock.forges.duo import refusals
from aftershock.forges.duo.catalog import Catalog, Consumer, Item, Refusal, Version
from aftershock.forges.pipelines.duo import AGENT_FILE, Agent, without_time_limit
from aftershock.forges.pipelines.team_files import mapping_in
from aftershock.model.errors import AftershockError
from aftershock.support.web import WebError

_T = TypeVar("_T")

_EVENTS: Final = {"mention": 0, "merge_request_ready": 4}
"""A consumer takes their names, and a trigger their numbers."""


class _Wanted(NamedTuple):
    kind: str
    name: str
    description: str
    content: Mapping[str, object]
    is_in: Callable[[Version], bool]
    events: Mapping[str, int]

    def __str__(self) -> str:
        return f"the {self.kind.lower()} {self.name!r}"


def register(address: Address, flow: str, agent: Agent, dry_run: bool, tell: Callable[[str], None]) -> None:
    if not address.token:
        raise AftershockError("GITLAB_TOKEN is not set. Set it to a Maintainer's token with the `api` scope.")
    try:
        with address.client() as client:
            _Registration(Catalog(client, address), dry_run, tell).run(flow, agent)
    except WebError as error:
        raise AftershockError(refusals.explained(error, f"read the project {address.project}", None)) from error


class _Registration:
    def __init__(self, catalog: Catalog, dry_run: bool, tell: Callable[[str], None]) -> None:
        self._catalog, self._dry_run, self._tell = catalog, dry_run, tell
        self._attempt = "read the AI Catalog"

    def run(self, flow: str, agent: Agent) -> None:
        try:
            for wanted in _flow(flow), _agent(agent, self._catalog.tool_ids()):
                self._attempt = f"look up {wanted}"
                item = self._accepted(wanted)
                if (consumer := self._enabled(wanted, item)) and item and wanted.events:
                    self._describe(self._triggered(wanted, item, consumer))
        except WebError as error:
            raise AftershockError(refusals.explained(error, self._attempt, self._catalog)) from error

    def _accepted(self, wanted: _Wanted) -> Item | None:
        """Whether `run_command` takes a time limit depends on what the flow is validated against."""
        try:
            return self._released(wanted)
        except Refusal as error:
            if wanted.kind != "Flow" or "Unknown parameters: ['timeout']" not in str(error):
                raise
        self._tell("This GitLab lets the flow set no time limit, so a long check may be ended early.")
        return self._released(_flow(without_time_limit(str(wanted.content["definition"]))))

    def _released(self, wanted: _Wanted) -> Item | None:
        def current() -> Item | None:
            item = self._catalog.item(wanted.kind, wanted.name)
            version = item and self._catalog.latest_version(item)
            return item if version and version.released and wanted.is_in(version) else None

        content = {**wanted.content, "release": True}
        item = self._catalog.item(wanted.kind, wanted.name)
        if item is None:
            content |= {"name": wanted.name, "description": wanted.description}
            content |= {"projectId": self._catalog.project_id, "visibility": "PRIVATE"}
            return self._change(f"create and release {wanted}", f"aiCatalog{wanted.kind}Create", content, current)
        if current():
            self._tell(f"Up to date: {wanted}.")
        else:
            content["id"] = item.id
            self._change(f"release a new version of {wanted}", f"aiCatalog{wanted.kind}Update", content, current)
        return item

    def _enabled(self, wanted: _Wanted, item: Item | None) -> Consumer | None:
        """GitLab enables it in the top-level group too, which a Maintainer of the project alone could not ask for."""

        def current() -> Consumer | None:
            return self._catalog.consumer(item) if item else None

        arguments: dict[str, object] = {"itemId": item and item.id, "target": {"projectId": self._catalog.project_id}}
        step = f"enable {wanted} in {self._catalog.path}"
        if wanted.events:
            arguments["triggerTypes"] = list(wanted.events)
            step += f", on {' and '.join(wanted.events)}"
        return current() or self._change(step, "aiCatalogItemConsumerCreate", arguments, current)

    def _triggered(self, wanted: _Wanted, item: Item, consumer: Consumer) -> Consumer:
        def current() -> Consumer | None:
            found = self._catalog.consumer(item)
            return found if found and not _missing(found) else None

        if not (missing := _missing(consumer)):
            return consumer
        arguments = {
            "projectPath": self._catalog.path,
            "aiCatalogItemConsumerId": consumer.id,
            "description": "Post aftershock's report",
            "eventTypes": [_EVENTS[event] for event in missing],
        }
        step = f"trigger {wanted} on {' and '.join(missing)}"
        return self._change(step, "aiFlowTriggerCreate", arguments, current) or consumer

    def _describe(self, consumer: Consumer) -> None:
        for event, number in _EVENTS.items():
            triggers = [trigger for trigger in consumer.flow_triggers or () if number in trigger.event_types]
            if triggers and not any(trigger.active for trigger in triggers):
                self._tell(f"Left as it is: the trigger on {event}, which is turned off.")
            elif event == "mention" and (user := next((each.user for each in triggers if each.active), None)):
                self._tell(f"To run the flow, mention @{user.username} on a merge request.")

    def _change(
        self, step: str, mutation: str, arguments: Mapping[str, object], result: Callable[[], _T | None]
    ) -> _T | None:
        """The `result`, or in a dry run None."""
        if self._dry_run:
            self._tell(f"Would {step} ({mutation}).")
            return None
        self._attempt = step
        found = None
        try:
            self._catalog.mutate(mutation, arguments)
        except WebError:
            with suppress(WebError):
                found = result()
            if found is None:
                raise
        if (found := found or result()) is None:
            raise WebError("GitLab accepted it, but does not show it.")
        self._tell(f"Done: {step}.")
        return found


def _missing(consumer: Consumer) -> list[str]:
    present = {number for trigger in consumer.flow_triggers or () for number in trigger.event_types}
    return [event for event, number in _EVENTS.items() if number not in present]


def _flow(definition: str) -> _Wanted:
    def is_in(version: Version) -> bool:
        return mapping_in(version.definition or "") == mapping_in(definition)

    description = "Posts on a merge request what it can break, which tests to run, and whether it may merge."
    return _Wanted("Flow", "aftershock", description, {"definition": definition}, is_in, _EVENTS)


def _agent(agent: Agent, tool_ids: Mapping[str, str]) -> _Wanted:
    def is_in(version: Version) -> bool:
        tools = {tool.name for tool in version.tools.nodes} if version.tools else set()
        return ((version.system_prompt or "").strip(), tools) == (agent.system_prompt.strip(), set(agent.tools))

    if unknown := [tool for tool in agent.tools if tool not in tool_ids]:
        raise AftershockError(f"This GitLab has no tool named {unknown[0]!r}. Remove it from {AGENT_FILE}.")
    content = {"systemPrompt": agent.system_prompt, "tools": [tool_ids[tool] for tool in dict.fromkeys(agent.tools)]}
    description = "Explains aftershock's report on a merge request. It never computes or changes a verdict."
    return _Wanted("Agent", "aftershock explainer", description, content, is_in, {})
