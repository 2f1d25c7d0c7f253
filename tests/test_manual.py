"""The manual leads where it says, and names only commands, flags and settings that exist."""

import re
from functools import cache
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from typer.main import get_command

from crewroom.cli.main import app

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
COMMAND = re.compile(r"(?:^|/|[|&(] ?|=\S* )crewroom ((?:[^\s#|>&;]+ ?)+)")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@cache
def tokens_of(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def inline_of(page):
    return [token for block in tokens_of(page) for token in block.children or ()]


def links_of(page):
    addresses = (token.attrs.get("href") or token.attrs.get("src") for token in inline_of(page))
    return [address for address in addresses if address and "://" not in address]


def anchors_of(page):
    tokens = tokens_of(page)
    headings = (tokens[place + 1].content for place, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def code_of(page):
    fenced = [token.content.replace("\\\n", "") for token in tokens_of(page) if token.info == "sh"]
    return [*"".join(fenced).splitlines(), *(token.content for token in inline_of(page) if token.type == "code_inline")]


def fault_in(line):
    command, words = get_command(app), line.split()
    while hasattr(command, "commands") and words and re.fullmatch(r"[a-z][a-z-]*", words[0]):
        if words[0] not in command.commands:
            return f"no command {words[0]}"
        command = command.commands[words.pop(0)]
    known = {"--help", *(flag for option in command.params for flag in (*option.opts, *option.secondary_opts))}
    unquoted = re.sub(r"'[^']*'|\"[^\"]*\"", "", " ".join(words))
    return next((f"no flag {flag}" for flag in re.findall(r"(?<![\w-])--[a-z-]+", unquoted) if flag not in known), None)


@each_page
def test_each_link_leads_somewhere(page):
    broken = []
    for link in links_of(page):
        file, _, anchor = link.partition("#")
        target = (page.parent / file).resolve() if file else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)

    assert broken == []


def test_the_contents_list_every_page():
    contents = ROOT / "docs/README.md"

    assert {page.name for page in ROOT.glob("docs/*.md")} - set(links_of(contents)) == {contents.name}


@each_page
def test_each_command_and_flag_exists(page):
    lines = [found for code in code_of(page) for found in COMMAND.findall(code)]
    targets = {target for code in code_of(page) for target in re.findall(r"^make ([a-z-]+)", code)}

    assert {line: fault for line in lines if (fault := fault_in(line))} == {}
    assert targets <= set(re.findall(r"^([a-z-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE))


def test_a_wrong_command_or_flag_would_be_noticed():
    lines = ("teams verify a.yaml", "teams prove a.yaml", "up --prot 9000")

    assert [fault_in(line) for line in lines] == [None, "no command prove", "no flag --prot"]


def test_each_setting_that_the_server_reads_is_in_the_manual():
    manual = "".join(page.read_text() for page in PAGES)
    read = set(re.findall(r'env\.\w+\("([A-Z0-9_]+)"', (ROOT / "crewroom/settings.py").read_text()))

    assert {name for name in read if name not in manual} == {"CREWROOM_ROLE", "CREWROOM_LOCAL_URL"}  # set by commands
