"""Django's templates, whose contexts are freed as soon as they have been drawn.

Django leaves each in a cycle, with every row that it shows. Collecting those stalled a busy server every few seconds.
"""

from typing import Any

from django.http import HttpRequest
from django.template.backends import django
from django.template.context import make_context
from django.utils.safestring import SafeString


class Template(django.Template):
    def render(self, context: Any = None, request: HttpRequest | None = None) -> SafeString:
        made = make_context(context, request)
        try:
            return self.template.render(made)
        finally:
            made.dicts.clear()


class Templates(django.DjangoTemplates):
    def get_template(self, template_name: str) -> Template:
        return Template(super().get_template(template_name).template, self)
