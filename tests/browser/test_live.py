import json
from collections import Counter

import pytest
from playwright.sync_api import expect

from tests.browser.team import Team, answers, connected, send

pytestmark = pytest.mark.browser


def record_traffic(page):
    """All that reaches the page: socket frames, and the replies to its own requests."""
    frames, replies = [], []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))

    def keep(route):
        if route.request.is_navigation_request():
            return route.continue_()
        response = route.fetch()
        replies.append(response.text())
        return route.fulfill(response=response)

    page.route("**/w/**", keep)
    return frames, replies


def test_steps_stream_in_replay_after_a_reload_and_a_reply_runs_the_agent_again(team):
    team.agent("Builder")
    page = team.browser(team.ada, f"/issues/{team.ada.new_issue()}")

    page.locator("#composer textarea").press_sequentially("@bui")
    expect(page.get_by_role("option", name="Builder")).to_contain_text("Online")
    page.keyboard.press("Enter")
    page.keyboard.type("go")
    page.keyboard.press("Control+Enter")
    expect(page.locator('[data-run="running"] .transcript .steps')).to_have_text("first step")
    page.reload()
    expect(page.locator(".transcript pre")).to_have_text("first step")
    team.gate.touch()
    expect(answers(page)).to_have_text("first step last step")

    page.get_by_role("button", name="Worked for").click()
    expect(page.locator(".transcript pre")).to_have_text("first step last step")
    expect(page.locator(".transcript pre")).to_be_hidden()  # it is the answer, which stands just below
    page.get_by_role("button", name="Leave a reply").click()
    team.gate.touch()
    send(page, "and again", composer=".reply-slot")
    expect(answers(page)).to_have_count(2)
    expect(page.locator(".thread")).to_have_count(1)


def test_a_run_that_ends_while_its_card_is_being_fetched_leaves_the_page_as_it_is(team):
    agent, key = team.agent("Builder"), team.ada.new_issue()
    page, held = team.browser(team.ada, "/issues"), []
    page.clock.install()
    page.route("**/runs/*/card", lambda route: held.append(route), times=1)
    team.ada.mention(key, agent)
    expect(team.visit(page, f"/issues/{key}").locator(".transcript pre")).to_have_text("first step")
    page.evaluate("window.untouched = true")

    team.gate.touch()
    expect(answers(page)).to_have_count(1)
    with page.expect_request_finished(lambda request: request.url.endswith("/card")):
        held[0].continue_()
    for text in ("One", "Two"):
        team.ada.comment(key, f"/note {text}")
        expect(page.locator(".comment", has_text=text)).to_be_visible()
        page.clock.fast_forward(5000)  # past the pause between two fetches

    assert page.evaluate("window.untouched")


def test_a_second_browser_sees_status_workload_and_availability_change(team):
    builder = team.agent("Builder", access="workspace")
    key = team.ada.new_issue(assignee=builder["id"], start=False)
    ada, milo = team.browser(team.ada, f"/issues/{key}"), team.browser(team.person("Milo"), f"/issues/{key}")
    grace = team.browser(team.person("Grace"), "/agents")
    states = [milo.locator(".property-note"), grace.locator(f"#agent-{builder['id']} .agent-state")]
    loads = []
    for page in (milo, grace):
        page.on("load", lambda page: loads.append(page))

    def all_show(availability, workload):
        for state in states:
            expect(state).to_have_text(f"{availability} {workload}")

    all_show("Online", "Idle")
    ada.keyboard.press("s")
    ada.get_by_placeholder("Change status").fill("prog")
    ada.keyboard.press("Enter")
    for page in (milo, ada):
        expect(page.locator("#status")).to_have_text("In progress")
    team.installation.stop(team.daemon)
    all_show("Offline", "Idle")
    send(ada, "anyone there?")
    all_show("Offline", "Queued")
    expect(milo.locator(".run-reason")).to_contain_text("is offline")
    team.start_daemon()
    all_show("Online", "Working")
    milo.get_by_role("button", name="Stop", exact=True).click()
    all_show("Online", "Idle")
    expect(ada.locator(".run-reason")).to_have_text("Stopped by Milo.")
    assert not loads


def test_a_member_outside_access_receives_nothing_of_the_agent_but_its_card_and_answer(team):
    agent = team.agent("Private Eye", instructions="INSTRUCTIONS-MARK")
    key = team.ada.new_issue(assignee=agent["id"], start=False)
    ada, milo = team.browser(team.ada, "/agents"), team.browser(team.person("Milo"), "/agents")
    (adas_frames, _), (frames, replies) = record_traffic(ada), record_traffic(milo)
    for page in (ada, milo):
        team.visit(page, f"/issues/{key}")

    team.ada.patch(f"/v1/agents/{agent['id']}", description="DESCRIPTION-MARK")
    run = team.ada.mention(key, agent)
    expect(ada.locator(".transcript pre")).to_have_text("first step")
    expect(milo.locator('[data-run="running"]')).to_have_text("Private Eye Running")
    team.installation.stop(team.daemon)
    expect(ada.locator(".property-note")).to_contain_text("Offline")
    expect(milo.locator('[data-run="interrupted"]')).to_have_text("Private Eye Interrupted")

    told = {topic for frame in adas_frames for topic in json.loads(frame).get("topics", ())}
    assert {f"agent:{agent['id']}", f"steps:{run}"} <= told
    assert all(json.loads(frame).keys() == {"topics"} for frame in frames)
    heard = Counter(topic.partition(":")[0] for frame in frames for topic in json.loads(frame)["topics"])
    heard -= Counter(["progress"])  # the page named it when the card appeared, and is told it back once
    assert heard.keys() == {"issue"}
    for page in (ada, milo):
        page.unroute_all(behavior="wait")
    fetched = " ".join(replies)
    assert "Private Eye" in fetched
    assert not [word for word in ("-MARK", "first step", "Offline", "property-note") if word in fetched]


def test_losing_access_takes_the_transcript_off_an_open_page(team):
    agent, key = team.agent("Builder", access="workspace"), team.ada.new_issue()
    milo = team.browser(team.person("Milo"), f"/issues/{key}")
    team.ada.mention(key, agent)
    expect(milo.locator(".transcript pre")).to_have_text("first step")

    team.ada.patch(f"/v1/agents/{agent['id']}", access="only_me")

    expect(milo.locator('[data-run="running"]')).to_have_text("Builder Running")


def test_a_live_update_keeps_the_draft_the_focus_and_the_scroll_position(team):
    key = team.ada.new_issue()
    for number in range(12):
        team.ada.comment(key, f"Comment {number}")
    page = team.browser(team.ada, f"/issues/{key}")
    page.get_by_role("button", name="Leave a reply").nth(6).click()
    box = page.locator(".reply-slot textarea")
    box.fill("half a thou")
    place = box.bounding_box()["y"]

    team.ada.comment(key, "Something new")
    team.ada.patch(f"/v1/issues/{key}", description="Now\n\nthree\n\nparagraphs")
    expect(page.get_by_text("edited the description")).to_be_attached()
    expect(page.get_by_text("paragraphs")).to_be_attached()
    page.keyboard.type("ght")

    expect(box).to_have_value("half a thought")
    assert box.bounding_box()["y"] == pytest.approx(place, abs=1)
    page.reload()
    page.get_by_role("button", name="Continue your draft").click()
    expect(box).to_have_value("half a thought")


def test_a_lost_connection_shows_loses_nothing_and_catches_up(empty_server, new_page):
    team = Team(empty_server.start(), "acme", new_page)
    key = team.ada.new_issue()
    page = team.browser(team.ada, f"/issues/{key}")

    empty_server.stop(empty_server.server)
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    send(page, "Sent while it was down")
    expect(page.get_by_text("can't be reached")).to_be_visible()
    empty_server.start()
    team.ada.comment(key, "Written meanwhile")

    expect(connected(page).get_by_text("Written meanwhile")).to_be_visible()
    expect(page.get_by_text("Reconnecting")).to_be_hidden()
    page.keyboard.press("Control+Enter")
    expect(page.locator(".comment", has_text="Sent while it was down")).to_have_count(1)


def test_a_comment_sent_again_after_its_reply_was_lost_is_posted_once(team):
    key = team.ada.new_issue()
    page = team.browser(team.ada, f"/issues/{key}")
    page.route("**/comments", lambda route: (route.fetch(), route.abort()), times=1)

    send(page, "Only once")
    expect(page.get_by_text("can't be reached")).to_be_visible()
    page.keyboard.press("Control+Enter")
    expect(page.locator("#composer textarea")).to_have_value("")
    send(page, "Only once")
    expect(page.locator("#composer textarea")).to_have_value("")

    assert len(team.ada.all(f"/v1/issues/{key}/comments")) == 2  # the resend, and then a new one that reads the same


def test_a_removed_members_open_page_closes(team):
    milo = team.person("Milo")
    page = team.browser(milo, "/issues")

    team.ada.call("DELETE", f"/v1/members/{milo.id}")

    expect(page.get_by_role("heading", name="Nothing here")).to_be_visible()
