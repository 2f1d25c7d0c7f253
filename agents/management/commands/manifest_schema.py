import json
from typing import Any

from django.core.management import BaseCommand

from agents.manifests.schema import json_schema


class Command(BaseCommand):
    help = "Prints the JSON Schema of manifests, which docs/manifest.schema.json holds."

    def handle(self, *arguments: Any, **options: Any) -> str:
        return json.dumps(json_schema(), indent=2)
