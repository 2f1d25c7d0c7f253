"""The parser's complaints, in terms of what people did to cause them."""

import re

import yaml

from agents.manifests.faults import Fault

NO_BREAK_INDENT = "This is indented with no-break spaces. Use ordinary ones."
_CAUSES = {
    r" *-?\t": "This is indented with a tab. YAML takes only spaces.",
    r" *[\xa0\u202f]": NO_BREAK_INDENT,
    r"[\w -]+:[\xa0\u202f]": "A no-break space follows the colon. Use an ordinary one.",
    r"\s*```": "This is a Markdown code fence. Remove it.",
    r"\s*//": "A comment begins with #, not //.",
}


def syntax_fault(error: yaml.MarkedYAMLError, text: str) -> Fault:
    problem = error.problem or ""
    unfinished = error.context_mark and ("end of stream" in problem or "expected ':'" in problem)
    mark = error.context_mark if unfinished else error.problem_mark
    number = mark.line + 1 if mark else 1
    # Unquoted text can go on over lines, so the parser may stumble only on the line after the cause.
    first = max(number - 2, 0) if "mapping values" in problem else number - 1
    for place, line in enumerate(text.splitlines()[first:number], first + 1):
        for pattern, cause in _CAUSES.items():
            if re.match(pattern, line):
                return Fault(cause, place)
    if "mapping values" in problem:
        advice = "Check its indentation, and put text that holds a colon in quotes."
    elif "escape" in problem or "hexdecimal" in problem:
        advice = "Put text that holds a backslash in single quotes."
    elif error.context_mark and error.context_mark.line + 1 != number:
        advice = f"Check the indentation, quotes and brackets from line {error.context_mark.line + 1} to here."
    else:
        advice = "Check its indentation and brackets, and put text that begins with a sign in quotes."
    return Fault(f"This is not valid YAML: {problem}. {advice}", number)
