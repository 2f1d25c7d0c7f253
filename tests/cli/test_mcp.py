"""MCP, with the official client, against a real server."""

import json

import pytest

from tests.support.mcp_client import ACCEPT, LIST, session


@pytest.mark.parametrize("options", [{}, {"mode": "legacy"}], ids=["current", "legacy"])
async def test_a_client_lists_the_tools_and_calls_them_as_the_tokens_person(options, olive):
    async with session(olive, **options) as client:
        read_only = {tool.name: tool.annotations.read_only_hint for tool in (await client.list_tools()).tools}
        made = await client.call_tool("create_issue", {"title": "Über MCP", "description": "@scout look"})

    result = json.loads(made.content[0].text)
    assert (read_only["get_issue"], read_only["create_issue"], result["started"]) == (True, False, ["Scout"])
    assert olive.get(f"/v1/issues/{result['key']}")["creator"] == olive.id


async def test_a_mistake_is_an_error_that_a_model_can_read(olive):
    async with session(olive) as client:
        for name, arguments, says in [
            ("create_issue", {}, "title: This is required."),
            ("get_issue", {"key": "NOPE-1"}, "no issue with this key"),
            ("nonesuch", {}, "get_issue"),
        ]:
            result = await client.call_tool(name, arguments)
            assert result.is_error and says in result.content[0].text


async def test_two_sessions_at_once_each_keep_to_their_own_workspace(running, olive):
    key = olive.new_issue()

    async with session(olive) as own, session(running.person("Sam", "owner", "other")) as other:
        assert [(await client.call_tool("get_issue", {"key": key})).is_error for client in (other, own)] == [
            True,
            False,
        ]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Authorization": ""}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Host": "elsewhere.example"}, 403),
        ({"Origin": "https://elsewhere.example"}, 403),
    ],
    ids=str,
)
def test_the_token_the_host_and_the_origin_are_checked(headers, status, olive):
    reply = olive.http.post("/mcp", json=LIST, headers=ACCEPT | headers)

    assert (reply.status_code, list(reply.json())) == (status, ["error"])


def test_no_body_is_a_server_error(olive):
    call = b'{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "%s", "arguments": %s}}'
    for body in (
        *(b"{", b"\xff", b"[" * 100_000, b" " * 5_000_000),
        call % (b"create_issue", b'{"title": "\\ud800"}'),
        call % (b"create_issue", b'{"title": "A", "\\ud800": 1}'),
        call % (b"get_issue", b'{"key": "\\u0000"}'),
        call % (b"search_issues", b'{"query": "\\u0000"}'),
    ):
        reply = olive.http.post("/mcp", content=body, headers=ACCEPT)

        assert reply.status_code < 500 and '"code":-32603' not in reply.text, (body[:200], reply.text)
