import re

import pytest


def links_in(html):
    return set(re.findall(r'<a [^>]*href="/w/acme(/[^"#?]*)"', html))


@pytest.mark.parametrize(("who", "sees_the_log"), [("admin", True), ("member", False)])
def test_it_offers_every_page_of_the_sidebar_and_the_settings_and_each_opens(pages, request, who, sees_the_log):
    browser = pages(request.getfixturevalue(who))

    offered = links_in(browser.text("/search"))

    assert links_in(browser.text("/settings")) <= offered
    assert ("/settings/audit" in offered) == sees_the_log
    assert {browser.get(path).status_code for path in offered} == {200}


def test_a_page_is_found_by_what_it_holds(ada, pages):
    assert links_in(pages(ada).text("/search?find=two-factor")) == {"/settings"}
