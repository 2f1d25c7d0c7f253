import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workspace.markdown import as_plain_text, find_mentions
from workspace.mentions import Names
from workspace.text import fold

NAMES = ["bot", "bot-two", "Code", "Code Reviewer", "小助", "Çağrı", "Straße", "Οδυσσέας", "민수", "C++ Pal", "my_bot"]
quickly = settings(max_examples=150, derandomize=True, database=None, deadline=None)


def mentioned(text, names=NAMES):
    by_fold = {fold(name): name for name in names}
    return [by_fold.get(mention.name, mention.name) for mention in find_mentions(text, Names(by_fold)) if mention.known]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("@bot", ["bot"]),
        ("Ask @BOT.", ["bot"]),
        ("@bot's idea", ["bot"]),
        ("@bot: go", ["bot"]),
        ("@bot - go", ["bot"]),
        ("“@bot”", ["bot"]),
        ("**@bot** and _@bot_", ["bot", "bot"]),
        ("# @bot\n- @Code\n1. @my_bot", ["bot", "Code", "my_bot"]),
        ("| a |\n|---|\n| @bot |", ["bot"]),
        ("@bot-two", ["bot-two"]),
        ("@bot/@Code", ["bot", "Code"]),
        ("@bot,@Code", ["bot", "Code"]),
        ("@code reviewer, please", ["Code Reviewer"]),
        ("@Code Reviewers", ["Code"]),
        ("@C++ Pal help", ["C++ Pal"]),
        ("请@bot看一下", ["bot"]),
        ("＠小助、お願い", ["小助"]),
        ("@ｂｏｔ", ["bot"]),
        ("@민수님", ["민수"]),
        ("@ÇAĞRI", ["Çağrı"]),
        ("@C\u0327ag\u0306rı", ["Çağrı"]),
        ("@STRASSE", ["Straße"]),
        ("@ΟΔΥΣΣΈΑΣ", ["Οδυσσέας"]),
        ("> quoted\n\n@bot", ["bot"]),
        ("`code` @bot `more`", ["bot"]),
        ("https://x.example/a @bot", ["bot"]),
        ("an odd ` tick @bot", ["bot"]),
        ("@all", ["all"]),
    ],
)
def test_mentions(text, names):
    assert mentioned(text) == names


@pytest.mark.parametrize(
    "text",
    [
        "ops@bot.example",
        "ops@bot",
        "first.last+tag@bot.example",
        "用户@bot.example",
        "<ops@bot.example>",
        "https://x.example/@bot",
        "https://x.example/a?b=1&c=(@bot)",
        "https://x.example/#@bot",
        "x.example/@bot",
        "www.x.example/#@bot",
        "ssh://x.example/a:@bot",
        "[@bot](https://x.example)",
        "![@bot](https://x.example/a.png)",
        "`@bot`",
        "`` ` @bot ``",
        "```\n@bot\n```",
        "~~~py\n@bot",
        "    @bot",
        "> @bot",
        "> quoted\n@bot",
        "- > > @bot",
        "\\@bot",
        "@botany",
        "@bot-three",
        "@bot_2",
        "@bot\u0301",
        "@ bot",
        "@@bot",
    ],
)
def test_non_mentions(text):
    assert mentioned(text) == []


@pytest.mark.parametrize(("text", "unknown"), [("@botany!", ["botany"]), ("@types/node", []), ("a @ b", [])])
def test_an_unknown_name_is_reported_whole(text, unknown):
    assert [mention.typed for mention in find_mentions(text, Names(["bot"])) if not mention.known] == unknown


ALPHABETS = [
    "abcxyzéñøß",
    "çğıİöşü",
    "абвгдёжя",
    "αβγδςσά",
    "小助手看",
    "あいカタが",
    "민수한글",
    "مرحبا",
    "सहायक",
    "สวัสดี",
]
words = st.sampled_from(ALPHABETS).flatmap(lambda letters: st.text(letters, min_size=1, max_size=8))
names = st.lists(words, min_size=1, max_size=3).map(" ".join)
spellings = st.sampled_from([str, str.upper, str.lower, str.title, lambda name: unicodedata.normalize("NFD", name)])


@quickly
@given(names, spellings, st.sampled_from(["{}", "Ask {} now", "({})", "{}, go", "**{}**", "- {}?", "请{}。"]))
def test_a_name_is_found_in_any_case_and_script(name, spell, sentence):
    assert mentioned(sentence.format(f"@{spell(name)}"), [name]) == [name]


@quickly
@given(names, st.sampled_from(["`{}`", "```\n{}\n```", "> {}", "https://x.example/{}", "ops{}.example"]))
def test_no_name_is_found_in_code_a_quote_or_an_address(name, place):
    assert mentioned(place.format(f"@{name}"), [name]) == []


PIECES = ["@bot", "＠bot", "@", " ", "`", "\\", "*", "[", "](", ")", "<", ">", "&#64;bot", "http://x.example", "/", "a"]


@settings(quickly, max_examples=600)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_text_made_plain_mentions_no_one(text):
    assert mentioned(f"See {as_plain_text(text)} now") == []
