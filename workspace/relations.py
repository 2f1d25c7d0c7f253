"""Sub-issues and blockers may not go in a circle."""

from django.db import connection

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
