"""Scout: finds related and duplicate issues by text search, and cites them."""

from crewroom import protocol
from runs.models import Run
from workspace.markdown import as_plain_text
from workspace.search.related import Resemblance, resembling, stems_of
from workspace.text import counted

_ABOUT_ME = "I match words; I am not a language model. For real work, ask an agent on a coding tool or a model API."


def investigate(run: Run) -> list[protocol.Event]:
    issue = run.issue
    given = [run.input] if isinstance(run.input, str) else []
    asked = "\n".join([*(request.text for request in run.requests.order_by("-created_at")), *given])
    title, text = (issue.title, f"{asked}\n{issue.description}") if issue else (asked, "")
    searched, words = run.workspace.issue_count - bool(issue), list(stems_of(f"{title}\n{text}").values())[:8]
    found = resembling(run.workspace, title=title, text=text, but=run.issue_id)
    search = protocol.ToolCall(
        id="search",
        title=f"Search {counted(searched, 'issue')}",
        action="search",
        status="completed",
        input={"words": list(words)},
        output="\n".join(f"{match.issue.key}  {match.issue.title}" for match in found) or "No match.",
    )
    findings = _findings(found) if found else _nothing_found(searched, words)
    answer = f"{findings}\n\n{_ABOUT_ME}"
    return [
        protocol.Started(),
        search,
        protocol.Usage(input_tokens=0, output_tokens=0, cost_usd=0),
        protocol.Text(kind="message", text=answer),
        protocol.Finished(outcome="succeeded", answer=answer),
    ]


def _findings(found: list[Resemblance]) -> str:
    lines = [f"I found {counted(len(found), 'related issue')}:", ""]
    for match in found:
        issue = match.issue
        verdict = "**Likely duplicate.** " if match.likely_duplicate else ""
        lines.append(
            f"- {issue.key} {as_plain_text(issue.title)} "
            f"({issue.get_status_display().lower()})\n  {verdict}Shares {_listed(match.shared_words[:6])}."
        )
    return "\n".join(lines)


def _nothing_found(searched: int, words: list[str]) -> str:
    if not searched:
        return "There are no other issues here yet, so this is no duplicate. Ask me again as more are filed."
    if not words:
        return "I found no distinctive words to search for. Name the feature, page or error message."
    return f"I searched {counted(searched, 'issue')} for {_listed(words)}, and found nothing related."


def _listed(words: list[str]) -> str:
    return ", ".join(f"“{as_plain_text(word)}”" for word in words)
