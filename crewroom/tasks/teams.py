from uuid import UUID

from crewroom.actions.teams.rounds import advance
from crewroom.celery import ADVANCE_TEAM, app


@app.task(name=ADVANCE_TEAM)
def advance_team(team_run_id: str) -> None:
    advance(UUID(team_run_id))
