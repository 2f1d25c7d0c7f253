"""A test's comparison, as lines for a terminal or a CI log."""

from typing import Any

from crewroom.cli.terminal import aligned
from workspace.text import euros, shorten

_HEADINGS = ["Case", "Version", "Result", "Required", "Retries", "Sources", "Held", "Cost", "Time"]


def described(test: dict[str, Any]) -> list[str]:
    rows, notes = [_HEADINGS], []
    for case in test["cases"]:
        name = shorten(case["name"], 32)
        for number, result in ((test["against"], case["against"]), (test["version"], case["result"])):
            if result:
                rows.append([name, str(number), *_figures(result)])
                faults = [result["reason"], *(check["says"] for check in result["checks"] if not check["holds"])]
                notes += [f"{name}, version {number}: {fault}" for fault in faults if fault]
        notes += [f"{name} differs in: {', '.join(case['differing'])}"] * bool(case["differing"])
    return [*aligned(rows), "", *notes, *[""] * bool(notes), f"{test['verdict'].capitalize()}: {test['summary']}"]


def _figures(result: dict[str, Any]) -> list[str]:
    if result["mark"] in ("pending", "unknown"):
        return [result["status"], *["-"] * 6]
    required, output, cost = result["required"], result["output"], result["cost_eur"]
    return [
        result["mark"],
        f"{sum(required.values())}/{len(required)}" if required else "-",
        str(result["retries"]),
        f"{len(result['sourced'])}/{len(output)}" if isinstance(output, dict) else "-",
        "-" if result["status"] != "succeeded" else "yes" if result["held_by"] else "no",
        "unknown" if cost is None else "~" * result["cost_is_an_estimate"] + euros(cost),
        "-" if result["seconds"] is None else f"{result['seconds']:.1f} s",
    ]
