import pytest

from runs.models import Run
from tests.support.cast import make_agent, open_issue, say


@pytest.fixture(autouse=True)
def _agents(ada):
    for name in ("Code Reviewer", "Code", "bot", "小助", "Çağrı"):
        make_agent(ada, name)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("@Code Reviewer", "Code Reviewer"),
        ("(@bot)", "bot"),
        ("@bot,", "bot"),
        ("请@小助看一下", "小助"),
        ("@Çağrı", "Çağrı"),
    ],
)
def test_a_mention_starts_a_run(text, name, ada, issue):
    say(ada, issue, text)
    open_issue(ada, description=text)

    assert [run.agent.name for run in Run.objects.all()] == [name, name]


@pytest.mark.parametrize(
    "text",
    ["ops@bot.example", "https://x.example/@bot", "`@bot`", "```\n@bot\n```", "> @bot", "@botany"],
)
def test_what_only_looks_like_a_mention_starts_nothing(text, ada, issue):
    say(ada, issue, text)
    open_issue(ada, description=text)

    assert not Run.objects.exists()
