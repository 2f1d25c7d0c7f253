"""What a model that behaves gives when it drafts an agent."""

import json

SKILLS = [
    {"name": "research-with-sources"},
    {"name": "reading-prices", "description": "Reads a price list. Use on a pricing page.", "content_md": "# Prices"},
    {"name": "comparing-plans", "description": "Puts plans on one footing.", "content_md": "Compare by the month."},
]
DESIGN = {
    "name": "Plan reader",
    "description": "Finds the cheapest plan on a competitor's pricing page.",
    "instructions": "Read `page` with the browser, and find its cheapest plan.",
    "input_form": [{"name": "page", "label": "Pricing page", "type": "url", "required": True}],
    "output_type": "json",
    "output_schema": {"type": "object", "required": ["plan"], "properties": {"plan": {}, "eur_a_month": {}}},
    "tools": ["web.browse"],
    "assumptions": ["Prices are compared by the month, without VAT."],
}
PROCEDURE = "Each Monday, open the competitor's pricing page, and note its cheapest plan."


def built(page="https://rival.example/pricing", **changes):
    return json.dumps(DESIGN | {"skills": SKILLS, "sample_input": {"page": page}} | changes)


def drafted(**changes):
    return json.dumps(DESIGN | {"steps": ["Open the page.", "Note the cheapest plan."]} | changes)
