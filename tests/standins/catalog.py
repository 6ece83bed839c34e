"""GitLab with the AI Catalog. Queries are validated against, and run on, the small schema below."""

import itertools
from dataclasses import dataclass, field

import yaml
from graphql import GraphQLError, build_schema, graphql_sync

from standins.gitlab import GitLab

DENIED = (
    "The resource that you are attempting to access does not exist or you don't have permission to perform this action"
)
EVENTS = {"mention": 0, "assign": 1, "assign_reviewer": 2, "merge_request_ready": 4}
_KINDS_OF_ID = {
    "ProjectID": "Project",
    "AiCatalogItemID": "Ai::Catalog::Item",
    "AiCatalogItemConsumerID": "Ai::Catalog::ItemConsumer",
    "AiCatalogBuiltInToolID": "Ai::Catalog::BuiltInTool",
}
_SCHEMA = """
scalar ProjectID scalar AiCatalogItemID scalar AiCatalogItemConsumerID scalar AiCatalogBuiltInToolID
enum AiCatalogItemType { AGENT FLOW }
enum AiCatalogItemVisibility { PRIVATE RESTRICTED PUBLIC }
type PageInfo { hasNextPage: Boolean! endCursor: String }
type User { username: String! }
type Tool { id: ID! name: String! }
type Tools { pageInfo: PageInfo! nodes: [Tool] }
interface AiCatalogItemVersion { released: Boolean! }
type AiCatalogFlowVersion implements AiCatalogItemVersion { released: Boolean! definition: String }
type AiCatalogAgentVersion implements AiCatalogItemVersion { released: Boolean! systemPrompt: String tools: Tools! }
type Item { id: ID! name: String! itemType: AiCatalogItemType! project: Project latestVersion: AiCatalogItemVersion }
type Items { pageInfo: PageInfo! nodes: [Item] }
type Trigger { eventTypes: [Int!]! active: Boolean! user: User }
type Consumer { id: ID! flowTriggers: [Trigger!] }
type Consumers { pageInfo: PageInfo! nodes: [Consumer] }
type Project { id: ID! aiCatalogItems(first: Int, after: String): Items! }
type Query {
  project(fullPath: ID!): Project
  aiCatalogItem(id: AiCatalogItemID!): Item
  aiCatalogBuiltInTools(first: Int, after: String): Tools!
  aiCatalogConfiguredItems(projectId: ProjectID!, itemId: AiCatalogItemID, first: Int, after: String): Consumers!
}
input AiCatalogFlowCreateInput {
  projectId: ProjectID! name: String! description: String! visibility: AiCatalogItemVisibility! release: Boolean
  definition: String
}
input AiCatalogAgentCreateInput {
  projectId: ProjectID! name: String! description: String! visibility: AiCatalogItemVisibility! release: Boolean
  systemPrompt: String! tools: [AiCatalogBuiltInToolID!]
}
input AiCatalogFlowUpdateInput { id: AiCatalogItemID! release: Boolean definition: String }
input AiCatalogAgentUpdateInput {
  id: AiCatalogItemID! release: Boolean systemPrompt: String tools: [AiCatalogBuiltInToolID!]
}
input Target { projectId: ProjectID! }
input AiCatalogItemConsumerCreateInput { itemId: AiCatalogItemID! target: Target! triggerTypes: [String!] }
input AiFlowTriggerCreateInput {
  projectPath: ID! description: String! eventTypes: [Int!] aiCatalogItemConsumerId: AiCatalogItemConsumerID
}
type Payload { errors: [String!]! }
type Mutation {
  aiCatalogFlowCreate(input: AiCatalogFlowCreateInput!): Payload
  aiCatalogAgentCreate(input: AiCatalogAgentCreateInput!): Payload
  aiCatalogFlowUpdate(input: AiCatalogFlowUpdateInput!): Payload
  aiCatalogAgentUpdate(input: AiCatalogAgentUpdateInput!): Payload
  aiCatalogItemConsumerCreate(input: AiCatalogItemConsumerCreateInput!): Payload
  aiFlowTriggerCreate(input: AiFlowTriggerCreateInput!): Payload
}
"""


@dataclass
class Item:
    id: int
    kind: str
    name: str
    project: int
    versions: list = field(default_factory=list)
    """Each has `released`, and `definition` or `systemPrompt` and `tools`."""


@dataclass
class Consumer:
    id: int
    item: int
    triggers: list = field(default_factory=list)
    """Each has `eventTypes` and `active`."""


class Catalog(GitLab):
    """As in GitLab, names need not be unique, and a trigger can be created twice."""

    service_account = "ai-aftershock-acme"

    def __init__(self):
        super().__init__()
        self.parameters = {"program", "args", "timeout"}
        """Those of the tool `run_command`."""
        self.items, self.consumers, self.mutations = [], [], []
        self.tools = [f"tool_{number}" for number in range(120)]
        self.tools += ["get_merge_request", "get_repository_file"]
        self.tools += ["list_all_merge_request_notes", "list_merge_request_diffs"]
        self.experiments = True
        self.refusals = {}
        """By a mutation's name, the `errors` that it answers with."""
        self._numbers = itertools.count(95)
        self._schema = build_schema(_SCHEMA)
        for scalar, model in _KINDS_OF_ID.items():
            parse = _id_parser(model)
            self._schema.type_map[scalar].parse_value = self._schema.type_map[scalar].coerce_input_value = parse
        self.route("POST", "/api/graphql", self._graphql)
        self.route("GET", "/api/v4/groups/acme", lambda request: {"experiment_features_enabled": self.experiments})

    def add(self, kind, name, project=GitLab.project_id, **version):
        self.items.append(Item(next(self._numbers), kind, name, project, [{"released": True} | version]))
        return self.items[-1]

    def _graphql(self, request):
        self.account(request)
        mutations = {
            "aiCatalogFlowCreate": lambda given: self._create_item("FLOW", given),
            "aiCatalogAgentCreate": lambda given: self._create_item("AGENT", given),
            "aiCatalogFlowUpdate": lambda given: self._update_item("FLOW", given),
            "aiCatalogAgentUpdate": lambda given: self._update_item("AGENT", given),
            "aiCatalogItemConsumerCreate": self._enable,
            "aiFlowTriggerCreate": self._trigger,
        }

        def mutate(info, input):
            self.mutations.append(info.field_name)
            if request.token != self.token or not self.experiments:
                raise GraphQLError(DENIED)
            return {"errors": self.refusals.get(info.field_name) or mutations[info.field_name](input) or []}

        root = dict.fromkeys(mutations, mutate) | {
            "project": lambda info, fullPath: self._project_node() if fullPath == self.project_path else None,
            "aiCatalogItem": lambda info, id: self._item_node(_among(self.items, id)),
            "aiCatalogBuiltInTools": lambda info, **page: _page(self._tool_nodes(range(len(self.tools))), **page),
            "aiCatalogConfiguredItems": self._configured,
        }
        result = graphql_sync(self._schema, request.json["query"], root, variable_values=request.json["variables"])
        for error in result.errors or ():
            assert error.message == DENIED, error  # an invalid query fails the test, whatever the client makes of it
        return result.formatted

    def _project_node(self):
        def items(info, **page):
            return _page([self._item_node(item) for item in reversed(self.items)], **page)

        return {"id": f"gid://gitlab/Project/{self.project_id}", "aiCatalogItems": items}

    def _item_node(self, item):
        version = item.versions[-1] | {"__typename": f"AiCatalog{item.kind.title()}Version"}
        return {
            "id": f"gid://gitlab/Ai::Catalog::Item/{item.id}",
            "name": item.name,
            "itemType": item.kind,
            "project": item.project and {"id": f"gid://gitlab/Project/{item.project}"},
            "latestVersion": version | {"tools": _page(self._tool_nodes(sorted(version.get("tools", ()))))},
        }

    def _tool_nodes(self, numbers):
        return [{"id": f"gid://gitlab/Ai::Catalog::BuiltInTool/{n}", "name": self.tools[n]} for n in numbers]

    def _configured(self, info, projectId, itemId=None, **page):
        user = {"user": {"username": self.service_account}}
        nodes = [
            {
                "id": f"gid://gitlab/Ai::Catalog::ItemConsumer/{consumer.id}",
                "flowTriggers": [trigger | user for trigger in consumer.triggers],
            }
            for consumer in self.consumers
            if projectId == self.project_id and itemId in (None, consumer.item)
        ]
        return _page(nodes, **page)

    def _create_item(self, kind, given):
        if given["projectId"] != self.project_id:
            raise GraphQLError(DENIED)
        if kind == "FLOW" and (problem := _problem_in(given.get("definition", ""), self.parameters)):
            return [problem]
        self.add(kind, given["name"], **_version(given))
        return None

    def _update_item(self, kind, given):
        item = _among(
            [item for item in self.items if (item.kind, item.project) == (kind, self.project_id)], given["id"]
        )
        if "definition" in given and (problem := _problem_in(given["definition"], self.parameters)):
            return [problem]
        latest = item.versions[-1]
        if not latest["released"]:
            latest |= _version(given)
        elif latest | _version(given) != latest:
            item.versions.append(latest | _version(given))
        return None

    def _enable(self, given):
        item = _among(self.items, given["itemId"])
        if given["target"]["projectId"] != self.project_id:
            raise GraphQLError(DENIED)
        if any(consumer.item == item.id for consumer in self.consumers):
            return ["Agent or flow already enabled"]
        if not any(version["released"] for version in item.versions):
            return ["Agent or flow has no released version"]
        events = [EVENTS[name] for name in given.get("triggerTypes", ())]
        if events and item.kind != "FLOW":
            return ["Flow trigger ai_catalog_item_consumer is not a flow"]
        triggers = [{"eventTypes": events, "active": True}] if events else []
        self.consumers.append(Consumer(next(self._numbers), item.id, triggers))
        return None

    def _trigger(self, given):
        consumer = _among(self.consumers, given["aiCatalogItemConsumerId"])
        if given["projectPath"] != self.project_path:
            raise GraphQLError(DENIED)
        if _among(self.items, consumer.item).kind != "FLOW":
            return ["ai_catalog_item_consumer is not a flow"]
        if not given.get("eventTypes") or set(given["eventTypes"]) - set(EVENTS.values()):
            return ["Event types contains invalid event types"]
        consumer.triggers.append({"eventTypes": given["eventTypes"], "active": True})
        return None


def _id_parser(model):
    def parse(value):
        kind, _, number = value.removeprefix("gid://gitlab/").rpartition("/")
        if kind != model:
            raise ValueError(f"{value!r} does not represent an instance of {model}")
        return int(number)

    return parse


def _among(things, id):
    for thing in things:
        if thing.id == id:
            return thing
    raise GraphQLError(DENIED)


def _page(nodes, first=100, after=None):
    start = int(after or 0)
    end = start + min(first, 100)
    return {"nodes": nodes[start:end], "pageInfo": {"hasNextPage": end < len(nodes), "endCursor": str(end)}}


def _version(given):
    content = {key: given[key] for key in ("definition", "systemPrompt", "tools") if key in given}
    return content | {"released": given.get("release", False)}


def _problem_in(definition, parameters):
    try:
        flow = yaml.safe_load(definition)
    except yaml.YAMLError:
        return "Flow definition does not have a valid YAML syntax"
    required = {"version", "environment", "components", "routers", "flow"}
    if set(flow) - {"prompts"} != required or (flow["version"], flow["environment"]) != ("v1", "ambient"):
        return "Latest version definition must be a valid json schema"
    names = {component["name"] for component in flow["components"]}
    if {flow["flow"]["entry_point"], *(router["to"] for router in flow["routers"])} - {"end", *names}:
        return "Flow compilation failed during validation: a component is unknown"
    if unknown := {it["as"] for step in flow["components"] for it in step.get("inputs", ())} - parameters:
        return f"Flow compilation failed during validation: Tool 'run_command' Unknown parameters: {sorted(unknown)}."
    return None
