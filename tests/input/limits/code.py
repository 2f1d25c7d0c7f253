"""The limits that a real daemon keeps: on commits, diffs and a local MCP server's result. It is capped too."""

import json
import re
import sys
from functools import cache
from pathlib import Path
from urllib.parse import urlencode

import psutil

from tests.input.capped import Reply, cap_cpu, cap_memory
from tests.input.limits.limit import Clip, Limit
from tests.support.repositories import Remote, Work, project_on

PYTHON = f"{sys.executable} -IS -c"
SCRIPTED = f"{sys.executable} {Path(__file__).parents[2] / 'daemon/scripted_tool.py'}"
SHOP = """
import json, sys
found = {"content": [], "structuredContent": {"order": "A-17", "more": "x" * int(sys.argv[1])}}
for asked in map(json.loads, sys.stdin):
    if "id" in asked:
        result = found if asked["method"] == "tools/call" else {"protocolVersion": "2025-06-18", "capabilities": {}}
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": result}), flush=True)
"""


@cache
def computer_of(c):
    """Its runtimes, and a project on the repository that it may use."""
    remote, shop = Remote(c.installation.folder), c.installation.folder / "shop.py"
    shop.write_text(SHOP)
    flags = c.installation.command_tools(python=f'{PYTHON} "$PROGRAM" && echo Done.')
    flags += [f"--acp=scripted={SCRIPTED}", "--no-detect", "--sandbox=off", f"--allow-repository={remote.bare}"]
    flags += [f"--allow-mcp-command={sys.executable} {shop} *"]
    daemon = psutil.Process(c.installation.start_daemon(c.person, *flags).pid)
    runtimes = c.person.runtimes("python", "scripted", seconds=300)
    cap_memory(daemon)
    cap_cpu(daemon, c.seconds)
    c.processes.append(daemon)
    return runtimes, project_on(c.person, remote.bare)


def worked(c, program):
    """The run of this Python program on a new issue, and its branch."""
    runtimes, project = computer_of(c)
    agent = c.agent(runtime=runtimes["python"]["id"], env={"PROGRAM": program}).json
    key = c.issue(project=project).json["key"]
    return c.person.run_in(c.person.mention(key, agent), seconds=900), Work(c.person, key)


def tip_after(c, program):
    run, work = worked(c, program)
    assert run["status"] in ("succeeded", "in_review"), run["reason"]
    return work.branch["tip"]


def lines(count):
    return f"open('a', 'w').writelines(f'line-{{n}}-\\n' for n in range({count}))"


def committed(c, size):
    run, work = worked(c, f"import random; open('a', 'wb').write(random.Random(1).randbytes({size}))")
    return Reply(200 if (work.branch or {}).get("tip") else 400, run["reason"])


def patch(c, size):
    """Each line has a plus sign more in the patch."""
    tip = tip_after(c, f"open('a', 'w').write(('x' * 1022 + '\\n') * {size // 1024} + 'x' * {size % 1024})")
    reply = c.person.http.get(f"/v1/revisions/{tip}/patch", timeout=None)
    assert ("Too large to show" in c.page(f"/changes/{tip}")) == reply.is_error
    return Reply(reply.status_code, reply.text)


def lines_shown(c, count):
    """The hunk's heading is one."""
    return 1 + len(set(re.findall(r"line-\d+-", c.page(f"/changes/{tip_after(c, lines(count - 1))}"))))


def files_shown(c, count):
    tip = tip_after(c, f"for n in range({count}): open(str(n), 'w').write(str(n))")
    return c.page(f"/changes/{tip}").count("data-path=")


def reviewed(c, count):
    comments = [{"path": "a", "line": line + 1, "body": "Why?"} for line in range(count)]
    return c.post(f"/v1/revisions/{tip_after(c, lines(count))}/review", comments=comments)


def drafted(c, count):
    path = f"/changes/{tip_after(c, lines(count))}/comments"
    *earlier, last = (c.form(path, urlencode({"path": "a", "line": n + 1, "body": "Why?"})) for n in range(count))
    assert all(reply.status < 300 for reply in earlier)
    return last


def attesting(c, size):
    """The size of the result, if it attested anything."""
    agent = c.agent(
        runtime=computer_of(c)[0]["scripted"]["id"],
        mcp_servers=[
            {"name": "shop", "command": sys.executable, "args": [f"{c.installation.folder}/shop.py", str(size)]}
        ],
        tool_contracts={"shop.find": {"effect": "read", "attests": ["order"]}},
    ).json
    script = json.dumps([{"mcp": ["shop", "tools/call", {"name": "find", "arguments": {}}]}])
    run = c.person.run_in(c.person.mention(c.issue().json["key"], agent, f"\n{script}"), seconds=900)
    [use] = c.person.all(f"/v1/runs/{run['id']}/tool-uses")
    assert use["outcome"] == "succeeded", use
    return size if use["attested"] else 0


LIMITS = [
    Clip("What one call attests", "3 MiB", attesting, slack=100, left=0),
    Limit("Line comments", "200", reviewed),
    Limit("Line comments", "200", drafted),
    Clip("A diff", "20,000", lines_shown),
    Clip("A diff", "1,000", files_shown),
    Limit("A diff", "20 MiB", patch, slack=300),
    Limit("One run's commits", "100 MiB", committed, slack=100_000),  # what can't be packed grows a little
]
