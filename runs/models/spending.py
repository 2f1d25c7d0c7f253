from django.db import models

from agents.models import Agent
from workspace.models import Workspace


class Spending(models.Model):
    """What an agent's runs were billed on one day, in UTC. Budgets count this, so a run can span two months."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+", db_index=False)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    day = models.DateField()
    eur = models.FloatField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "day", "agent"], name="one_sum_a_day")]
