"""Loads all that any feature would, so that Python writes its bytecode. The size benchmark runs it."""

import os
import pkgutil
from importlib import import_module

import django
from pygments.lexers import find_lexer_class, get_all_lexers

OWN = ("crewroom", "workspace", "agents", "runs")
# What Crewroom or a library imports only in the middle of its work.
ON_FIRST_USE = (
    *("pydantic_ai.models.anthropic", "pydantic_ai.models.openai", "anthropic.resources", "openai.resources"),
    *("genai_prices.data", "mcp.server", "mcp.client", "acp", "docx", "pptx", "openpyxl", "xlsxwriter", "pypdf"),
    *("jsonschema", "markdownify", "rich.markdown", "typer.rich_utils", "prometheus_client", "psycopg_pool"),
    "qrcode.image.svg",
    *("django.db.backends.postgresql.base", "django.core.mail.backends.smtp", "kombu.transport.redis"),
    *("slack_sdk", "slack_sdk.signature"),
)


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "crewroom.settings"
    django.setup()
    for package in OWN:
        for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
            if not module.name.endswith("__main__"):
                import_module(module.name)
    for name in ON_FIRST_USE:
        import_module(name)
    for language, *_ in get_all_lexers():
        find_lexer_class(language)


if __name__ == "__main__":
    main()
