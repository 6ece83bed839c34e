"""What the sites of the languages that have a binder have in common. A rule's findings go straight to the graph."""

from aftershock.languages.common.resolve.uses import Uses
from aftershock.languages.common.sites import Matcher, Sites
from aftershock.model.graph import request_name
from aftershock.model.wiring import Declared, EndpointFact, Finding, Message, RemoteCall, Use, Used


class BoundSites(Sites):
    def __init__(self, uses: Uses, matcher: Matcher) -> None:
        super().__init__(matcher)
        self.uses = uses
        self.endpoint_facts: list[EndpointFact] = []

    @property
    def is_in_test(self) -> bool:
        return self.uses.file.role == "test"

    def report(self, finding: Finding, line: int) -> None:
        """No values flow here to match a use by, so one is a guess at every handler of its namespace."""
        if isinstance(finding, Use):
            self.uses.guess(request_name(finding.namespace.name), line)
        elif isinstance(finding, RemoteCall | Message | Declared | Used):
            self.endpoint_facts += [EndpointFact(finding, source, line) for source in self.uses.sources]
