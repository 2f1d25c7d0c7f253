"""Scout: finds related and duplicate issues by text search, and cites them."""

from crewroom import protocol
from runs.models import Run
from runs.principal import RunPrincipal
from workspace.markdown import as_plain_text
from workspace.models import Issue
from workspace.related import Resemblance, resembling, terms_of

_ABOUT_ME = "I match words; I am not a language model. For real work, connect a coding tool under **Runtimes**."


def investigate(run: Run) -> list[protocol.Event]:
    issue = run.issue
    asked = "\n".join(request.text for request in run.requests.order_by("-created_at"))
    title, text = (issue.title, f"{asked}\n{issue.description}") if issue else (asked, "")
    others = Issue.objects.visible_to(RunPrincipal.at_work(run))
    others = others.exclude(pk=issue.pk) if issue else others
    searched, words = others.count(), list(terms_of(f"{title}\n{text}").values())[:8]
    found = resembling(others, title=title, text=text)
    search = protocol.ToolCall(
        id="search",
        title=f"Search {_count(searched, 'issue')}",
        action="search",
        status="completed",
        input={"words": list(words)},
        output="\n".join(f"{match.issue.key}  {match.issue.title}" for match in found) or "No match.",
    )
    findings = _findings(found, run.workspace.slug) if found else _nothing_found(searched, words)
    answer = f"{findings}\n\n{_ABOUT_ME}"
    return [
        protocol.Started(),
        search,
        protocol.Usage(input_tokens=0, output_tokens=0, cost_usd=0),
        protocol.Text(kind="message", text=answer),
        protocol.Finished(outcome="succeeded", answer=answer),
    ]


def _findings(found: list[Resemblance], workspace_slug: str) -> str:
    lines = [f"I found {_count(len(found), 'related issue')}:", ""]
    for match in found:
        issue = match.issue
        verdict = "**Likely duplicate.** " if match.likely_duplicate else ""
        lines.append(
            f"- [{issue.key}](/w/{workspace_slug}/issues/{issue.key}) {as_plain_text(issue.title)} "
            f"({issue.get_status_display().lower()})\n  {verdict}Shares {_listed(match.shared_words[:6])}."
        )
    return "\n".join(lines)


def _nothing_found(searched: int, words: list[str]) -> str:
    if not searched:
        return "There are no other issues here yet, so this is no duplicate. Ask me again as more are filed."
    if not words:
        return "I found no distinctive words to search for. Name the feature, page or error message."
    return f"I searched {_count(searched, 'issue')} for {_listed(words)}, and found nothing related."


def _listed(words: list[str]) -> str:
    return ", ".join(f"“{as_plain_text(word)}”" for word in words)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
