from django.db import models

from workspace.models.named import NamedQuerySet, NamedRecord


class LabelQuerySet(NamedQuerySet["Label"]):
    pass


class Label(NamedRecord):
    class Color(models.TextChoices):
        GREY = "grey"
        RED = "red"
        ORANGE = "orange"
        GREEN = "green"
        TEAL = "teal"
        BLUE = "blue"
        PURPLE = "purple"
        PINK = "pink"

    color = models.CharField(max_length=8, choices=Color)
    writers = models.JSONField(default=list)  # ids of all who named or renamed it

    objects = LabelQuerySet.as_manager()
