from django.db import models

from agents.models import Agent
from runs.models.runs import Run
from workspace.models import Workspace


class Spending(models.Model):
    """What an agent's runs were billed on one day, in UTC. Budgets count this, so a run can span two months."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+", db_index=False)
    agent = models.ForeignKey(Agent, models.CASCADE, null=True, related_name="+")  # none for connection tests
    day = models.DateField()
    eur = models.FloatField(default=0)
    estimated_eur = models.FloatField(default=0)  # the part of it that stands in for a cost that never arrived

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "day", "agent"], name="one_sum_a_day")]


class Estimate(models.Model):
    """What was counted for a lease that ended during a model call. Its holder may yet tell the true cost."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    attempt = models.PositiveIntegerField()
    day = models.DateField()
    eur_per_usd = models.FloatField()
    counted = models.JSONField()  # the lease's totals

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "attempt"], name="one_estimate_a_lease")]
