"""The SDK's own client drives the real server over standard input and output."""

import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters

from aftershock.interfaces.mcp.bounds import MAX_CHARS, bounded, compact

pytestmark = pytest.mark.heavy

TAX = "def rate(n=1):\n    return n\n"
FINDING = {"title": "Rounds too early", "severity": "HIGH", "path": "tax.py", "line": 2, "rule": "rounding"}


@pytest.fixture
def shop(repo):
    users = {f"use{n}.py": f"from tax import rate\ndef price{n}():\n    return rate()\n" for n in range(5)}
    test = "from use0 import price0\ndef test_price():\n    price0()\n"
    repo.commit({"tax.py": TAX, "tests/test_price.py": test, "pytest.ini": "[pytest]\n", "AGENTS.md": "Round last.\n"})
    repo.commit(users)
    return repo


@asynccontextmanager
async def connected(folder, **options):
    arguments = ["-m", "aftershock", "mcp", "-C", str(folder)]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ), cwd=folder)
    async with Client(server, **options) as client:
        yield client


async def answer(client, tool, **arguments):
    """The client itself checks the result against the tool's output schema."""
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    text = result.content[0].text
    assert (
        text == result.structured_content["text"]
        if tool == "context"
        else json.loads(text) == result.structured_content
    )
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error, result.content
    return result.content[0].text


def test_an_agents_session_through_every_tool(shop):
    async def session():
        async with connected(shop.path) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert list(tools) == ["check", "impact", "why", "tests", "context", "history", "record_findings"]
            assert [name for name, tool in tools.items() if not tool.annotations.read_only_hint] == ["record_findings"]
            for tool in tools.values():
                assert all(each["description"] for each in tool.input_schema["properties"].values())
                assert "$ref" not in json.dumps([tool.input_schema, tool.output_schema])

            impact = await answer(client, "impact", targets=["rate"], limit=2)
            assert [it["id"] for it in impact["radius"]] == ["use0.py::price0", "use1.py::price1"]
            assert impact["left_out"] == {"radius": 3, "uncovered": 2}
            why = await answer(client, "why", source="test_price", target="rate")
            assert [link["to"] for link in why["chain"]] == ["use0.py::price0", "tax.py::rate"]
            assert (await answer(client, "check"))["verdict"] == "PASS"

            shop.write({"tax.py": TAX.replace("1", "2")})
            check = await answer(client, "check")
            assert (check["verdict"], check["radius"]) == ("FAIL", shop.json("check")["radius"])
            tests = await answer(client, "tests")
            assert tests["files"] == [{"path": "tests/test_price.py", "tests": 1}]
            [command] = tests["commands"]
            assert "test_price" in " ".join(command["arguments"])

            for pr in (1, 2):
                assert (await answer(client, "record_findings", pr=pr, author="ann", findings=[FINDING]))["stored"]
            assert not (await answer(client, "record_findings", pr=2, author="ann", findings=[FINDING]))["stored"]
            history = await answer(client, "history", rule="rounding")
            assert [(it["title"], it["reviews"]) for it in history["findings"]] == [("Rounds too early", [1, 2])]
            text = (await answer(client, "context", guidance=True, snippets=True))["text"]
            for words in (
                "defaults n to 2",
                "recurring in this file, 2 reviews",
                "| Round last.",
                "|     return rate()",
            ):
                assert words in text

            shop.write({"tax.py": TAX})
            assert (await answer(client, "check"))["changed"] == []

    anyio.run(session)


def test_mistakes_are_tool_errors_and_nothing_outside_is_read(shop, tmp_path):
    outside = tmp_path / "outside.json"
    outside.write_text(json.dumps([FINDING]))
    (shop.path / "link.json").symlink_to(outside)
    shop.write({"inside.json": json.dumps([FINDING])})

    async def session():
        async with connected(shop.path, mode="legacy") as client:
            for path in (str(outside), "../outside.json", "../absent.json", "link.json", ".git/config"):
                assert "outside the working tree" in await refusal(
                    client, "record_findings", pr=1, findings_files=[path]
                )
            assert "outside the working tree" in await refusal(client, "check", coverage=["link.json"])
            assert "names no commit" in await refusal(client, "check", base=f"--output={tmp_path / 'written'}")
            assert "No source file" in await refusal(client, "impact", targets=[str(outside)])
            assert "unknown field `config`" in await refusal(client, "check", config=str(outside))
            assert "$.limit" in await refusal(client, "check", limit=0)
            bad = [FINDING, FINDING | {"severity": "dire"}]
            assert "dire" in await refusal(client, "record_findings", pr=1, findings=bad)
            assert (await answer(client, "history", rule="rounding"))["findings"] == []
            assert (await answer(client, "record_findings", pr=1, findings_files=["inside.json"]))["stored"]
            with pytest.raises(MCPError, match="no such tool"):
                await client.call_tool("read", {})

    anyio.run(session)
    assert not (tmp_path / "written").exists()


def test_calls_at_once_are_each_answered_and_the_repositorys_code_is_not_run(shop):
    shop.write({f"{name}.py": "open('ran', 'w')\n" for name in ("json", "msgspec", "mcp", "sitecustomize")})
    found = {}

    async def session():
        async with connected(shop.path) as client, anyio.create_task_group() as group:

            async def ask(name):
                found[name] = (await answer(client, "impact", targets=[name]))["targets"]

            for name in ("price1", "price2"):
                group.start_soon(ask, name)

    anyio.run(session)
    assert found == {"price1": ["use1.py::price1"], "price2": ["use2.py::price2"]}
    assert not (shop.path / "ran").exists()


def test_standard_output_is_only_the_protocol_and_the_end_of_input_ends_the_server(shop):
    shop.write({"tax.py": TAX.replace("1", "2")})
    shop.run("check")
    for file in (shop.path / ".git/aftershock/cache").rglob("*"):
        if file.is_file():
            file.write_bytes(b"damaged, so that there is something to note")
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "check"}},
        {"id": 3, "method": "ping"},
    ]
    command, pipe = [sys.executable, "-m", "aftershock", "mcp"], subprocess.PIPE
    with subprocess.Popen(command, cwd=shop.path, stdin=pipe, stdout=pipe, text=True) as server:
        server.stdin.writelines(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)
        server.stdin.flush()
        replies = {reply["id"]: reply for reply in (json.loads(server.stdout.readline()) for _ in range(3))}
        assert server.communicate(timeout=60)[0] == ""
    assert (sorted(replies), server.returncode) == ([1, 2, 3], 0)
    result = replies[2]["result"]["structuredContent"]
    assert result["verdict"] == "FAIL"
    assert "cache" in result["notes"][0]


def test_without_the_sdk_the_error_names_the_install_command(shop):
    start = "import sys; sys.modules['mcp'] = None; from aftershock.interfaces.cli import main; sys.exit(main())"
    done = subprocess.run([sys.executable, "-c", start, "mcp"], cwd=shop.path, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert "pip install '.[mcp]'" in done.stderr


def test_a_result_is_bounded_and_counts_all_that_was_cut():
    steps = [{"call": "x" * 1500, "closes": ["\udcff"] * 100}] * 300
    commands = [{"arguments": ["tests/test_long_name.py"] * 1000}]
    result, cut = bounded({"exit_path": steps, "commands": commands}, 200)
    kept = len(result["exit_path"])
    assert 0 < kept < 200
    assert len(compact(result).encode()) <= MAX_CHARS
    assert result["commands"] == []
    assert cut == {
        "exit_path": 300 - kept,
        "exit_path[].call (characters)": 500 * kept,
        "exit_path[].closes": 70 * kept,
        "commands": 1,
    }


def test_with_a_system_map_check_names_other_repositories(shop):
    shop.commit({"system-map.yaml": "repos:\n  repo:\n    dependents: [a, b, c]\n  a: {}\n  b: {}\n  c: {}\n"})
    shop.write({"tax.py": TAX.replace("1", "2")})

    async def session():
        async with connected(shop.path) as client:
            check = await answer(client, "check", limit=2)
            assert [it["repo"] for it in check["cross_repo"]["affected"]] == ["a", "b"]
            assert check["left_out"]["cross_repo.affected"] == 1

    anyio.run(session)
