"""Every route that Django serves, written as OpenAPI writes them."""

import re

from django.urls import URLResolver, get_resolver

PAGES = "crewroom.web.urls"


def routes_under(patterns, prefix="/"):
    for entry in patterns:
        route = prefix + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", str(entry.pattern))
        if isinstance(entry, URLResolver):
            yield from routes_under(entry.url_patterns, route)
        else:
            yield route, entry.callback


def page_routes():
    return dict(routes_under(get_resolver(PAGES).url_patterns))


def api_routes():
    """All that is no page, but for the answer to an unknown address."""
    left_out = {*page_routes(), "/v1/"}
    return {route: view for route, view in routes_under(get_resolver().url_patterns) if route not in left_out}
