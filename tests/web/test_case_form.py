import html
import re

from runs.models import CaseSet
from tests.support.rest import Api


def test_a_condition_keeps_its_lines_so_that_a_comment_swallows_none(ada, shared_agent, pages):
    condition = "cost < 1.0 // cheap\n&& size(tools) == 0"
    cases = [{"input": "Hello", "conditions": [condition]}] * 3
    saved = Api.of(ada).post(f"/v1/agents/{shared_agent.pk}/test-sets", name="Core", cases=cases).json()["id"]
    browser = pages(ada)

    shown = re.search(
        r'<textarea[^>]*name="c0.value"[^>]*>\n(.*?)</textarea>', browser.text(f"/test-sets/{saved}"), re.S
    )
    assert shown and html.unescape(shown[1]) == condition

    row = {"input": "Hello", "how": "conditions", "field": "", "value": condition.replace("\n", "\r\n")}
    form = {f"{key}.{name}": value for key in "abc" for name, value in row.items()}
    browser.submit(f"/test-sets/{saved}", form, case=list("abc"), name="Core", save="1")
    assert [case.conditions for case in CaseSet.objects.get().cases] == [[condition]] * 3
