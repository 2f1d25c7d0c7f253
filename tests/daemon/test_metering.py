import json
import time

import pytest

from crewroom.daemon.gateway.hosts import AllowedHosts, Origin
from crewroom.daemon.gateway.keys import Keys
from crewroom.daemon.gateway.metering import Meter, seconds_to_reset
from crewroom.daemon.gateway.wire import Request

ANTHROPIC = [
    {
        "type": "message_start",
        "message": {"usage": {"input_tokens": 100, "cache_read_input_tokens": 1000, "output_tokens": 1}},
    },
    {"type": "message_delta", "usage": {"input_tokens": None, "output_tokens": 50}},
]
RESPONSES = [
    {"response": {"usage": None}},
    {
        "response": {
            "usage": {"input_tokens": 1100, "input_tokens_details": {"cached_tokens": 1000}, "output_tokens": 50}
        }
    },
]
CHAT = [{"usage": None}, {"usage": {"prompt_tokens": 100, "completion_tokens": 50}}]
GEMINI = [
    {"response": {"usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 20, "thoughtsTokenCount": 30}}}
]


def metered(path, events, *, is_whole=True, at="https://models.example", **asked):
    request = Request("POST", path, [], json.dumps({"model": "claude-sonnet-4-5", **asked}).encode())
    meter = Meter(Origin.of(at), request, is_billed=True)
    for byte in "".join(f"event: x\r\ndata: {json.dumps(event)}\r\n\r\n" for event in events).encode():
        meter.read(bytes([byte]), is_stream=True)
    return meter.dearest(), meter.charge(is_whole=is_whole)


@pytest.mark.parametrize(
    ("path", "events"),
    [
        ("/v1/messages?beta=true", ANTHROPIC),
        ("/v1/responses", RESPONSES),
        ("/chat/completions", CHAT),
        ("/v1:streamGenerateContent", GEMINI),
    ],
)
def test_each_apis_usage_is_read_from_a_stream_cut_anywhere_and_cache_reads_are_left_out(path, events):
    dearest, charge = metered(path, events)

    assert (charge.input_tokens, charge.output_tokens) == (100, 50)
    assert 0 < charge.usd < dearest.usd


def test_cache_reads_are_priced_and_an_unknown_model_has_no_price_but_its_tokens_count():
    assert metered("/v1/messages", ANTHROPIC)[1].usd == pytest.approx((100 * 3 + 1000 * 0.3 + 50 * 15) / 1e6)
    unknown = metered("/v1/messages", ANTHROPIC, model="home-made")[1]
    assert (unknown.usd, unknown.billed_usd, unknown.tokens) == (None, 0, 150)


def test_a_model_that_is_newer_than_the_price_list_still_counts_against_budgets():
    dearest, charge = metered("/v1/messages", ANTHROPIC, model="home-made", at="https://api.anthropic.com")

    assert (charge.usd, charge.billed_usd) == (None, pytest.approx((100 * 15 + 1000 * 1.5 + 50 * 75) / 1e6))
    assert dearest.billed_usd > charge.billed_usd


def test_a_reply_that_tells_no_usage_or_is_cut_off_is_still_charged():
    silent = metered("/chat/completions", [{}] * 30, messages="x" * 4000)[1]
    cut = metered("/v1/messages", [ANTHROPIC[0], *[{}] * 30], is_whole=False)[1]

    assert silent.input_tokens > 1000 and silent.output_tokens == 30 and silent.usd > 0
    assert (cut.input_tokens, cut.output_tokens) == (100, 31)


def test_a_reset_is_read_however_its_provider_tells_it():
    soon = time.time() + 600
    told = [
        ({"retry-after": "600"}, {}),
        ({"retry-after": time.strftime("%a, %d %b %Y %H:%M:%S GMT", time.gmtime(soon))}, {}),
        ({"anthropic-ratelimit-unified-reset": str(int(soon)), "retry-after": "1"}, {}),
        ({}, {"error": {"resets_at": soon}}),
        ({}, {"error": {"details": [{"retryDelay": "600s"}]}}),
    ]

    assert [seconds_to_reset(headers, json.dumps(body).encode()) for headers, body in told] == [
        pytest.approx(600, abs=30)
    ] * 5
    assert seconds_to_reset({"retry-after": "nan"}, b"<html>") is None


def test_a_sandbox_gets_stand_ins_for_a_sign_in_which_follow_the_owners_file(tmp_path):
    file, keys = tmp_path / "auth.json", Keys(conceals=True)
    file.write_text(
        json.dumps({"tokens": {"access_token": "real-access", "refresh_token": "real-refresh", "account_id": "7"}})
    )

    copy = keys.copy_of(file)["tokens"]
    _, used = keys.refresh_token_in(f"grant_type=refresh_token&refresh_token={copy['refresh_token']}")
    granted = keys.save_refreshed(
        used, {"access_token": "real-new", "refresh_token": "real-next", "api_key": "real-key"}
    )

    assert "real" not in json.dumps([copy, granted]) and copy["account_id"] == "7"
    assert json.loads(file.read_text()) == {
        "tokens": {"access_token": "real-new", "refresh_token": "real-next", "account_id": "7"}
    }
    assert keys.reveal(f"Bearer {copy['access_token']}") == "Bearer real-new"
    assert keys.refresh_token_in(copy["access_token"]) is None


def test_a_call_by_key_is_billed_though_the_owners_sign_in_holds_an_empty_token(tmp_path):
    file, keys = tmp_path / ".credentials.json", Keys(conceals=False)
    file.write_text(json.dumps({"lapsed": {"accessToken": ""}, "live": {"accessToken": "of-a-plan"}}))
    keys.watch(file)

    assert [keys.is_subscription(sent) for sent in ("", "Bearer a-key", "Bearer of-a-plan")] == [False, False, True]


def test_a_listed_host_opens_its_web_ports_alone_and_the_server_adds_only_exact_addresses():
    hosts, fixed = (
        AllowedHosts(["API.example", "*.cdn.example", "127.0.0.1:5432"], takes_more=more) for more in (True, False)
    )
    for each in (hosts, fixed):
        each.hear_from_server(["late.example:443", "*:443", "[a-z]vil.example:443"])
    opened = "api.example:443 api.example:80 a.cdn.example:443 localhost:5432 late.example:443"
    closed = "api.example:22 xapi.example:443 api.example.evil:443 cdn.example:443 localhost:5433 evil.example:443"

    assert [address for address in f"{opened} {closed}".split() if hosts.allows(address)] == opened.split()
    assert not fixed.allows("late.example:443")
