from django.db import models

from runs.models.runs import Run
from workspace.models.base import Record


class Conversation(Record):
    """The messages that a model API has been sent so far. A follow-up run takes them over. No page shows them."""

    run = models.OneToOneField(Run, models.CASCADE, related_name="+")  # the latest
    messages = models.TextField()  # pydantic-ai's JSON, as text, since jsonb would reorder a call's arguments
    cuts = models.PositiveIntegerField(default=0)  # how often the server has stopped under it since its last reply
