"""Sub-issues and blockers may not go in a circle."""

from collections import defaultdict

from django.db import connection

from workspace.models import Issue

MOST_NAMED = 12
_STEPS = {
    "parent": ("workspace_issue", "id", "parent_id"),
    "blocked_by": ("workspace_issue_blocked_by", "from_issue_id", "to_issue_id"),
}


def closes_a_circle(relation: str, *, issue_id: int, target_id: int) -> bool:
    """Whether the target already leads, in any number of steps, to the issue that would point at it."""
    table, source, destination = _STEPS[relation]
    with connection.cursor() as cursor:
        cursor.execute(
            f"WITH RECURSIVE reached(issue) AS (SELECT CAST(%s AS BIGINT)"
            f" UNION SELECT {destination} FROM {table} JOIN reached ON {source} = reached.issue)"
            f" SELECT 1 FROM reached WHERE issue = %s LIMIT 1",
            [target_id, issue_id],
        )
        return cursor.fetchone() is not None


def circle_of(relation: str, *, issue_id: int, target_id: int) -> str:
    """The shortest that the link would close, as keys, for a message."""
    table, source, destination = _STEPS[relation]
    with connection.cursor() as cursor:
        cursor.execute(
            "WITH RECURSIVE step(origin, issue) AS (SELECT CAST(%s AS BIGINT), CAST(%s AS BIGINT)"
            f" UNION SELECT {source}, {destination} FROM {table} JOIN step ON {source} = step.issue)"
            " SELECT origin, issue FROM step",
            [issue_id, target_id],
        )
        onward = defaultdict(list)
        for origin, reached in cursor.fetchall():
            onward[origin].append(reached)
    came_from, queue = {target_id: issue_id}, [target_id]
    for here in queue:
        fresh = [there for there in onward[here] if there not in came_from]
        came_from |= dict.fromkeys(fresh, here)
        queue += fresh
    back = [issue_id, came_from[issue_id]]
    while back[-1] != issue_id:
        back.append(came_from[back[-1]])
    shown = back[::-1][:MOST_NAMED]
    keys = dict(Issue.objects.filter(pk__in=shown).values_list("pk", "key"))
    return " → ".join([keys[pk] for pk in shown] + ["…"] * (len(back) > MOST_NAMED))
