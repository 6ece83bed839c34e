"""`aftershock duo register`, against a catalog that lets a careless client create everything twice."""

import re

import pytest

import aftershock
from aftershock.forges.pipelines.duo import AGENT_FILE, FLOW_FILE, templates

from standins.catalog import DENIED, Catalog
from standins.server import Reply

FIRST_RUN = [
    "aiCatalogFlowCreate",
    "aiCatalogItemConsumerCreate",
    "aiCatalogAgentCreate",
    "aiCatalogItemConsumerCreate",
]
MENTION = "To run the flow, mention @ai-aftershock-acme on a merge request."


@pytest.fixture
def catalog(repo, monkeypatch):
    with Catalog() as standin:
        repo.write({path: text.encode() for path, text in templates().items()})
        repo.git("remote", "add", "origin", f"{standin.url}/acme/shop.git")
        monkeypatch.setenv("GITLAB_HOST", standin.url)
        monkeypatch.setenv("GITLAB_TOKEN", standin.token)
        monkeypatch.setattr("aftershock.support.web._FIRST_PAUSE", 0)
        yield standin


def register(repo, **options):
    return aftershock.register_duo(repo=repo.path, **options)


def refusal(repo):
    with pytest.raises(aftershock.AftershockError) as raised:
        register(repo)
    assert "\n" not in str(raised.value)
    return str(raised.value)


def edit(repo, path, old, new):
    file = repo.path / path
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def assert_registered_once(catalog):
    flow, agent = catalog.items
    assert (flow.kind, flow.name, agent.kind, agent.name) == ("FLOW", "aftershock", "AGENT", "aftershock explainer")
    assert [version["released"] for version in flow.versions + agent.versions] == [True, True]
    assert [(consumer.item, consumer.triggers) for consumer in catalog.consumers] == [
        (flow.id, [{"eventTypes": [0, 4], "active": True}]),
        (agent.id, []),
    ]


def test_both_are_released_and_enabled_and_a_second_run_changes_nothing(repo, catalog):
    first = repo.run("duo", "register")
    assert (first.returncode, first.stderr) == (0, "")
    assert first.stdout.splitlines() == [
        "Done: create and release the flow 'aftershock'.",
        "Done: enable the flow 'aftershock' in acme/shop, on mention and merge_request_ready.",
        MENTION,
        "Done: create and release the agent 'aftershock explainer'.",
        "Done: enable the agent 'aftershock explainer' in acme/shop.",
    ]
    assert_registered_once(catalog)
    flow, agent = (item.versions[0] for item in catalog.items)
    assert flow["definition"] == (repo.path / FLOW_FILE).read_text()
    assert agent["systemPrompt"].startswith("You explain")
    assert [catalog.tools[number] for number in agent["tools"]] == catalog.tools[-4:]

    assert register(repo) == [
        "Up to date: the flow 'aftershock'.",
        MENTION,
        "Up to date: the agent 'aftershock explainer'.",
    ]
    assert catalog.mutations == FIRST_RUN


def test_a_dry_run_names_the_mutations_and_sends_none(repo, catalog):
    done = repo.run("duo", "register", "--dry-run")
    assert re.findall(r"^Would .* \((\w+)\)\.$", done.stdout, re.MULTILINE) == FIRST_RUN
    assert catalog.mutations == []

    register(repo)
    edit(repo, AGENT_FILE, "You explain", "You describe")
    catalog.consumers[0].triggers.clear()
    assert re.findall(r"\((\w+)\)", "".join(register(repo, dry_run=True))) == [
        "aiFlowTriggerCreate",
        "aiCatalogAgentUpdate",
    ]
    assert catalog.mutations == FIRST_RUN


@pytest.mark.parametrize(
    ("path", "old", "new", "mutations"),
    [
        (FLOW_FILE, "duo run", "duo run -C .", ["aiCatalogFlowUpdate"]),
        (AGENT_FILE, "You explain", 'You "explain" $x {y} \\ é', ["aiCatalogAgentUpdate"]),
        (AGENT_FILE, "  - get_repository_file\n", "", ["aiCatalogAgentUpdate"]),
        (AGENT_FILE, "  - get_repository_file\n", "  - get_repository_file\n" * 2, []),
        (FLOW_FILE, "# Posts", "\ufeff# It posts", []),
        (FLOW_FILE, "\n", "\r\n", []),
        (AGENT_FILE, "\n", "\r\n", []),
    ],
)
def test_an_edit_is_released_once_if_it_changes_the_meaning(repo, catalog, path, old, new, mutations):
    register(repo)
    edit(repo, path, old, new)
    register(repo)
    register(repo)
    assert catalog.mutations == FIRST_RUN + mutations
    assert [version["released"] for item in catalog.items for version in item.versions] == [True] * (2 + len(mutations))


def test_a_draft_is_released(repo, catalog):
    catalog.add("FLOW", "aftershock", definition=templates()[FLOW_FILE], released=False)
    register(repo)
    assert_registered_once(catalog)


def test_ours_are_found_on_any_page_and_among_namesakes(repo, catalog):
    register(repo)
    for number in range(230):
        catalog.add("FLOW", f"aftershock {number}")
    catalog.add("AGENT", "aftershock")
    catalog.add("FLOW", "aftershock")
    catalog.items.insert(0, catalog.add("FLOW", "aftershock", project=8))
    catalog.items.insert(0, catalog.add("FLOW", "aftershock", project=None))
    assert register(repo)[0] == "Up to date: the flow 'aftershock'."
    assert catalog.mutations == FIRST_RUN


def test_another_projects_flow_is_not_taken_for_ours(repo, catalog):
    foreign = catalog.add("FLOW", "aftershock", project=8, definition=templates()[FLOW_FILE])
    register(repo)
    catalog.items.remove(foreign)
    assert_registered_once(catalog)


@pytest.mark.heavy
@pytest.mark.parametrize("applied", [False, True])
@pytest.mark.parametrize("fault", ["drop", Reply(502), Reply(200, {"errors": [{"message": "Internal server error"}]})])
def test_a_fault_at_any_request_doubles_nothing(repo, catalog, fault, applied):
    register(repo)
    stopped = 0
    for position in range(len(catalog.writes)):
        catalog.items, catalog.consumers, catalog.mutations = [], [], []
        catalog.fail("POST", "graphql", fault, skip=position, applied=applied)
        try:
            register(repo)
        except aftershock.AftershockError as error:
            assert "Run the command again" in str(error)
            stopped += 1
            register(repo)
        assert_registered_once(catalog)
        assert catalog.mutations == FIRST_RUN
    if fault == "drop":
        assert stopped == (0 if applied else len(FIRST_RUN))


def test_a_rate_limit_is_waited_out(repo, catalog):
    for position in range(12):
        catalog.fail("POST", "graphql", Reply(429, b"Retry later", {"Retry-After": 0}), skip=position % 3 + position)
    register(repo)
    assert_registered_once(catalog)


def test_a_stopped_run_shows_what_it_did_and_the_next_goes_on(repo, catalog):
    catalog.refusals["aiCatalogAgentCreate"] = ["You have insufficient permissions"]
    done = repo.run("duo", "register")
    assert (done.returncode, done.stdout.count("Done: "), done.stderr.count("\n")) == (2, 2, 1)
    assert "Could not create and release the agent" in done.stderr
    catalog.refusals.clear()
    register(repo)
    assert_registered_once(catalog)


def test_a_missing_trigger_is_added_and_one_that_was_turned_off_stays_off(repo, catalog):
    register(repo)
    triggers = catalog.consumers[0].triggers = [{"eventTypes": [0, 1], "active": False}]
    assert "Left as it is: the trigger on mention, which is turned off." in register(repo)
    assert MENTION not in register(repo)
    assert triggers == [{"eventTypes": [0, 1], "active": False}, {"eventTypes": [4], "active": True}]


def test_experiments_that_are_off_are_named_only_when_they_are(repo, catalog, monkeypatch):
    catalog.experiments = False
    assert "the group acme has experiment and beta features off. Have an Owner turn them on" in refusal(repo)
    catalog.experiments = True
    monkeypatch.setenv("GITLAB_TOKEN", catalog.job_token)
    assert f'"{DENIED}". It takes a Maintainer\'s token with the `api` scope' in refusal(repo)


@pytest.mark.parametrize(
    ("said", "fix"),
    [
        ("You don't have permission to enable this agent or flow, or it doesn't exist", "Maintainer's token"),
        ("Project must belong to a group", "Transfer the project"),
        ("Enable this agent or flow in the top-level group first", "Have an Owner of the top-level group enable it"),
        ("Flow trigger ai catalog item consumer must have an active service account", "that it is not blocked"),
        ("Something\nnew " + Catalog.token, '"Something new [token]". Run the command again'),
    ],
)
def test_a_refusal_comes_with_its_fix(repo, catalog, said, fix):
    catalog.refusals["aiCatalogItemConsumerCreate"] = [said]
    message = refusal(repo)
    assert message.startswith("Could not enable the flow 'aftershock' in acme/shop")
    assert fix in message


@pytest.mark.parametrize(
    ("body", "fix"),
    [
        ({"errors": [{"message": "Field 'aiCatalogBuiltInTools' doesn't exist on type 'Query'"}]}, "19.4 or later"),
        (b"<html>Sign in</html>", "something else than JSON"),
        ({"data": {"page": None}}, "not of the expected form"),
        ({"data": {"page": {"nodes": [], "pageInfo": {"hasNextPage": True, "endCursor": "a"}}}}, "has no end"),
    ],
)
def test_a_server_without_a_working_catalog(repo, catalog, body, fix):
    catalog.fail("POST", "graphql", Reply(200, body), times=2)
    assert fix in refusal(repo)
    assert catalog.mutations == []


def test_the_token_and_the_project_are_checked_first(repo, catalog, monkeypatch):
    assert "Check GITLAB_HOST, the project's path" in repo.run("duo", "register", "--project", "acme/other").stderr
    monkeypatch.setenv("GITLAB_TOKEN", "expired")
    assert "Set GITLAB_TOKEN to a valid" in refusal(repo)
    monkeypatch.delenv("GITLAB_TOKEN")
    assert refusal(repo).startswith("GITLAB_TOKEN is not set.")
    assert catalog.writes == []


def test_a_flow_that_gitlab_rejects_names_its_file(repo, catalog):
    edit(repo, FLOW_FILE, "to: end", "to: nowhere")
    assert f"Mend {FLOW_FILE}" in refusal(repo)
    assert catalog.items == []


@pytest.mark.parametrize(
    ("path", "content", "problem"),
    [
        (FLOW_FILE, None, "Run `aftershock init gitlab --duo` first."),
        (FLOW_FILE, b"", "is empty"),
        (FLOW_FILE, b"version: v1\nflow:\n\tentry_point: gate", "not valid YAML at line 3"),
        (FLOW_FILE, b"version: 2024-13-45", "not valid YAML"),
        (AGENT_FILE, "system_prompt: é".encode("utf-16"), "not UTF-8"),
        (AGENT_FILE, b"prompt: Explain.", "unknown field `prompt`"),
        (AGENT_FILE, b"{system_prompt: Explain., tools: [guess]}", "no tool named 'guess'"),
    ],
)
def test_a_bad_file_stops_the_run_before_any_change(repo, catalog, path, content, problem):
    repo.write({path: content})
    message = refusal(repo)
    assert path in message
    assert problem in message
    assert catalog.mutations == []


def test_a_gitlab_that_refuses_the_time_limit_gets_the_flow_without_it(repo, catalog):
    catalog.parameters.remove("timeout")
    for _ in range(2):
        assert "set no time limit" in register(repo)[0]
        assert_registered_once(catalog)
    assert "duo run" in catalog.items[0].versions[0]["definition"]
