from typing import Annotated

from pydantic import Field

from crewroom.integrations.sources import Source, on_first_use
from workspace.inputs import Filled, Input, OneLine, Storable


class Search(Input):
    query: Annotated[str, Field(max_length=200, coerce_numbers_to_str=True), OneLine, Storable, Filled] = Field(
        description="The name of one person, company or ship, in any order or alphabet; "
        "or a registration, passport or IMO number."
    )
    page: int = Field(1, ge=1, le=1000)


TOOLS = [
    Source(
        "gels_avoirs.search",
        "Checks a name against France's register of asset freezes, which holds French, EU and UN sanctions. Gives "
        "the closest entries first, and says how each matches. A match is a lead: compare birth dates and addresses. "
        "Check a company's directors and owners too, each with a call of its own.",
        Search,
        on_first_use("crewroom.integrations.gels_avoirs.client", "search"),
        effect="read",
    )
]
