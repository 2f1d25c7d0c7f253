"""Each parser that is written here: how the product calls it, good inputs for it, and the errors that it documents."""

import asyncio
import hmac
import json
import struct
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime
from hashlib import sha1
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import h11
import httpx2
from django.conf import settings
from django.http import QueryDict
from standardwebhooks import Webhook

from agents import checks
from agents.contract import FormField
from agents.manifests.reading import read_manifest
from agents.skill_md import split_front_matter
from agents.teams import foresight
from crewroom import git_address
from crewroom.daemon.gateway.hosts import Origin
from crewroom.daemon.gateway.metering import Meter, seconds_to_reset
from crewroom.daemon.gateway.wire import Request, Wire
from crewroom.deliverables.outline.markdown import Reader
from crewroom.integrations.formats import rows_in
from crewroom.integrations.jira.markup import to_markdown
from crewroom.integrations.reading import Broken, Reading
from crewroom.integrations.sheets.inputs import Sheet
from crewroom.integrations.skills import git_remote
from crewroom.integrations.skills.folders import folders_in, skills_in
from crewroom.integrations.skills.git_objects import Objects
from crewroom.integrations.skills.uploads import as_zip, skills_in_file, skills_in_folder
from crewroom.integrations.slack.events import Envelope
from crewroom.integrations.slack.formatting import from_slack, to_slack
from crewroom.masking import MaskedStream, Masker
from runs.answers import json_in
from runs.batch_forms import SheetPlan
from runs.patches import read_patch
from runs.schedules import Schedule, in_words, next_times
from runs.signatures import verified_delivery
from tests.support.batches import workbook
from tests.support.cast import PATCH
from tests.support.importing import SAMPLES
from tests.support.manifests import EXAMPLE, REFUND_DESK, manifest
from workspace import dates, markdown
from workspace.errors import Invalid, Problem
from workspace.filters import View
from workspace.inputs import as_number, parse
from workspace.mentions import Names
from workspace.search.words import terms_in, words_in

NOW = datetime(2027, 1, 4, tzinfo=UTC)
PARSERS, SECRET = {}, "whsec_AAAA"


@dataclass
class Parser:
    read: Callable
    seeds: list[bytes]
    errors: tuple
    longest: int  # that the product passes to it, or is worth trying


def parser(*seeds, errors=(), longest=64_000):
    """If the seeds are text, so is what it is given: as it would be stored, without NUL."""

    def add(read):
        is_text = seeds and isinstance(seeds[0], str)
        PARSERS[read.__name__] = Parser(
            (lambda data: read(data.decode(errors="replace").replace("\0", ""))) if is_text else read,
            [seed.encode() if is_text else seed for seed in seeds],
            (Problem, *errors),
            longest,
        )
        return read

    return add


def on_disk(data):
    (path := Path(settings.DATA_DIR) / "fuzzed").write_bytes(data)
    return path


JIRA = "h2. Title\n* *bold* -gone- +new+ {{code}} [~accountid:7] [a|https://a.example] !a.png|w=1!\n||a||b||\n|1|[2]|\n"
JIRA += "{code:language=py|title=a}x{code}{quote}q{quote}{color:red}r{color}\\\\ \nbq. b\n----\n## n"


@parser(JIRA)
def jira_markup(text):
    to_markdown(text, {"7": "ada"})


@parser(*((SAMPLES / name).read_bytes() for name in ("jira.csv", "linear.csv")), errors=[Broken])
def csv_import(data):
    for _ in rows_in(Reading(on_disk(data), lambda _: "UTC", "", NOW, lambda _: None)):
        pass


@parser((SAMPLES / "github.json").read_bytes(), errors=[Broken])
def json_import(data):
    csv_import(data)


FORM = [
    FormField(name=name, label=name.title(), type=name, **({"options": ["a", "b"]} if name == "enum" else {}))
    for name in ("text", "number", "date", "boolean", "url", "enum")
]
TABLE = [[field.label for field in FORM], ["Ada", 1250.5, date(2027, 1, 31), True, "https://a.example", "a"]]
SHEET = 'Text;Number;Date;Boolean;Url;Enum\r\n"A ""b""\nc";1 250,50;31/01/2027;yes;https://a.example;a\r\n'
SHEET += "B;7%;1 Feb 27;;;\r\n"


@parser(SHEET.encode(), SHEET.replace(";", "\t").encode("utf-8-sig"), b"sep=;\n" + SHEET.encode(), errors=[Broken])
def csv_sheet(data):
    Sheet(on_disk(data), FORM, SheetPlan()).check().model_dump_json()


@parser(workbook({"One": TABLE}, {"B2": "0.00%", "C2": "dd/mm/yy"}), errors=[Broken])
def xlsx_sheet(data):
    csv_sheet(data)


ANCHORS = "apiVersion: crewroom/v1\nkind: Agent\nmetadata: &a {slug: a, name: 'A'}\nspec:\n"
ANCHORS += '  <<: {model: "m\\n"}\n  instructions: |\n    x\n'


@parser(*(text.encode() for text in (EXAMPLE, REFUND_DESK, ANCHORS, json.dumps(manifest(max_minutes=5, tools=["a"])))))
def manifests(data):
    read_manifest(data)


MARKDOWN = "# T\n- [ ] @ada @Ada Lovelace ACM-1 a@b.c `@x` **b** _i_ ~~s~~\n> [l](https://a.example 't') ![i](/a)\n\n"
MARKDOWN += "| a | b |\n|---|:-:|\n| 1 | <b> &amp; |\n\n```python\nx = 'a'\n```\n[r]: /a\n1. www.a.example [r]\n"
NAMES = Names(["ada", "Ada Lovelace"])


@parser(MARKDOWN)
def markdown_text(text):
    markdown.render(text)
    markdown.with_tick(text, 0, True)
    markdown.attachments_in(text)
    markdown.as_plain_text(text)


@parser(MARKDOWN)
def mentions(text):
    markdown.find_mentions(text, NAMES)


@parser(MARKDOWN)
def markdown_of_deliverables(text):
    list(Reader().parts(text))


@parser('export "times out" -x ACM-1 東京 naïve a.b_c')
def search_words(text):
    words_in(text)
    terms_in(text)


DATES = [
    "2027-01-31T09:30:00.5+01:00",
    "31/Jan/27 9:30 PM",
    "13.02.2027 09:30",
    "Sun Jan 31 2027 09:30:00 GMT+0100 (CET)",
]


@parser(*DATES, "46418.5", "January 31, 2027", errors=[ValueError])
def moments(text):
    dates.order_shown_by(text)
    dates.read_moment(text, zone=dates.zone_called("Pacific/Auckland")).astimezone(UTC)


@parser("in 3 weeks", "next friday", "31 jan", "2/3", "2027-01-31", "Europe/Paris", "+3d")
def typed_days_and_zones(text):
    dates.days_meant(text, NOW.date())
    dates.zone_called(text)


@parser("1.250,50 €", "-1,250.5 EUR", errors=[ValueError])
def amounts(text):
    as_number(text)


@parser("*/5 9-17 1,L JAN-DEC MON-FRI", "0 0 29 2 5#2", "30 2 LW * 5L", "@daily", longest=200)
def cron(text):
    schedule = parse(Schedule, {"cron": text, "timezone": "Europe/Paris"})
    if schedule.cron:
        next_times(schedule.cron, schedule.timezone, after=NOW, count=3)
        in_words(schedule.cron)


@parser("q=a+b&status=todo&assignee=me&label=%C3%A9&due=overdue&blocked=true&parent=ACM-1&sort=due", longest=1900)
def filters(text):
    View.read(QueryDict(text)).address()


RENAME = b'diff --git "a/\\303\\251 a" "b/b\\tc"\nsimilarity index 90%\nrename from "\\303\\251 a"\nrename to "b\\tc"\n'
RENAME += (
    b"old mode 100644\nnew mode 100755\ndiff --git a/i b/i\nnew file mode 100644\nGIT binary patch\nliteral 1\nIcmZ\n"
)


@parser(PATCH.encode() + b"\\ No newline at end of file\n" + RENAME)
def patches(data):
    for file in read_patch(data):
        file.line_at("new", file.added)


@parser("https://me@github.com:443/a/b.git", "git@gitlab.example:a/b", "ssh://[::1]/a", "~/a", longest=1000)
def git_addresses(text):
    git_address.fault_in(text)
    git_address.name_of(text)
    git_address.pull_request_link(text, branch="b", into="main", title="t")


@parser(b"000eversion 2\n0000003d" + b"a" * 40 + b" refs/heads/main\n000dpackfile\n0009\1PACK")
def git_replies(data):
    list(git_remote._lines(httpx2.Response(200, content=data)))


SKILL = (
    "---\nname: prices\ndescription: >\n  Reads: \"prices\"\nmetadata: {a: 1, b: [x]}\nlicense: 'MIT'\n---\n# Prices\n"
)


@parser(SKILL, errors=[ValueError])
def front_matter(text):
    split_front_matter(text)


@parser(SKILL.encode(), as_zip("prices", {"SKILL.md": SKILL.encode(), "scripts/a.sh": b"#!/bin/sh\n"}))
def skill_archives(data):
    skills_in_file(data, "prices.zip")


@parser(json.dumps([["a/SKILL.md", len(SKILL)], ["a/b/c.txt", 1]]).encode() + b"\n" + SKILL.encode() + b"x")
def skill_folders(data):
    skills_in_folder(data)


@parser(
    f"webhook-id:a\nwebhook-timestamp:{NOW.timestamp():.0f}\n"
    f"webhook-signature:v2,BB {Webhook(SECRET).sign('a', NOW, '{}')}".encode(),
    f"x-hub-signature-256:sha256={hmac.new(SECRET.encode(), b'{}', 'sha256').hexdigest()}".encode(),
)
def signatures(data):
    headers = dict(line.partition(":")[::2] for line in data.decode("latin-1").split("\n"))
    verified_delivery(SECRET, headers, b"{}", now=NOW)


@parser(MARKDOWN, "<@U0BOT> see <https://a.example|this> in <#C1|ops> &amp; <!here>")
def slack_text(text):
    list(to_slack(text))
    from_slack(text, "U0BOT", "bot")


@parser(
    b'{"type": "event_callback", "authorizations": [{"user_id": "U0BOT"}], "event": {"type": "message", "ts": "1.2",'
    b' "user": "U1", "channel": "D1", "text": "Hello", "tokens": {"bot": ["U0BOT"]}}}',
    errors=(Invalid,),
)
def slack_events(data):
    envelope = Envelope.read(data)
    envelope.is_for(team_id="T1", bot_user="U0BOT")
    envelope.ends_the_token_of("U0BOT")
    envelope.said_to("U0BOT")


HTTP = b"POST /v1/a?b HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n"
HTTP += b"2\r\n{}\r\n0\r\n\r\n"


@parser(HTTP + b"GET / HTTP/1.1\r\nHost: a\r\nContent-Length: 1\r\nUpgrade: b\r\n\r\nx", errors=[h11.ProtocolError])
def gateway_wire(data):
    async def serve():
        reader = asyncio.StreamReader()
        reader.feed_data(data)
        reader.feed_eof()
        wire = Wire(reader, SimpleNamespace(is_closing=lambda: True))
        while await wire.next_request():
            await wire.refuse(403, "No.")

    asyncio.run(serve())


@parser("a s3cret-value-9 czNjcmV0LXZh\nbHVlLTk= s3cret%2Dvalue s3cr aaaaaa")
def masking(text):
    masker = Masker(["s3cret-value-9", "aaaaaaaa"])
    stream, half = MaskedStream(masker), len(text) // 2
    for shown in (masker.mask(text), stream.feed(text[:half]) + stream.feed(text[half:], final=True)):
        assert "s3cret-value-9" not in shown


@parser('Here:\n```json\n{"a": [1.5, {"b": "\\u00e9"}]}\n```\n', '{"a": null}', errors=[ValueError])
def json_in_an_answer(text):
    json.dumps(json_in(text), allow_nan=False, ensure_ascii=False).encode()


CONDITION = (
    'untrusted && !(attested(args.order, "a.b") || args.all.all(o, attested(o["id"], \'c\'))) ? true : r"x" in []'
)


@parser(CONDITION, longest=2000)
def cel_foresight(text):
    """Only of a condition that compiles, as a policy holds no other."""
    if not checks.condition_fault(text, ("args", "untrusted", "tool")):
        foresight.foresee(text, foresight.Call("a.b", unattested="args.order"))
        foresight.targets_in(text)
        foresight.attesters_in(text)


def git_object(kind, content):
    return kind, content, sha1(b"%s %d\0%s" % (kind, len(content), content)).digest()


@parser(b"100644 SKILL.md\0BLOB100644 a.txt\0BLOB100755 run.sh\0BLOB", longest=16_000)
def git_objects(tree):
    """A sound pack around a spoilt tree, since git refuses a spoilt pack before any of it is read here."""
    blob = git_object(b"blob", SKILL.encode())
    root = git_object(b"tree", tree.replace(b"BLOB", blob[2]))
    pack = b"PACK" + struct.pack(">II", 2, 2)
    for number, (_, content, _) in ((3, blob), (2, root)):
        size = len(content)  # four bits beside the kind, then seven a byte
        pack += bytes([128 | number << 4 | size & 15, 128 | size >> 4 & 127, 128 | size >> 11 & 127, size >> 18])
        pack += zlib.compress(content)
    with TemporaryDirectory() as folder:
        objects = Objects(Path(folder), time.monotonic() + 60)
        objects.add(pack + sha1(pack).digest())
        skills_in(folders_in(objects.entries(root[2].hex(), "")), objects.read, "prices")


USAGE = {"model": "gpt-4.1", "max_tokens": 9, "usage": {"prompt_tokens": 9, "completion_tokens": 2}}
USAGE["usage"]["prompt_tokens_details"] = {"cached_tokens": 3}


@parser(json.dumps(USAGE).encode(), b"data: %s\n\ndata: [DONE]\n" % json.dumps(USAGE).encode())
def metering(data):
    meter = Meter(Origin("https", "models.example", 443), Request("POST", "/v1/chat/completions", [], data), True)
    meter.dearest()
    meter.read(data, is_stream=data.startswith(b"data"))
    meter.charge(is_whole=True)
    seconds_to_reset({"retry-after": data[-12:].decode("latin-1")}, data)
