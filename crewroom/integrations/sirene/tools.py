from typing import Annotated

from pydantic import BeforeValidator, Field

from crewroom.integrations.services.companies import NumberAsText
from crewroom.integrations.sources import Source, on_first_use
from workspace.inputs import BlankIsNone, Filled, Input, OneLine, Storable, matching

_Unspaced = BeforeValidator(lambda code: "".join(str(code).split()))
PostalCode = Annotated[str, _Unspaced, matching("[0-9]{5}", "Give five digits.")]


class Search(Input):
    query: Annotated[str, Field(max_length=200), OneLine, NumberAsText, Storable, Filled] = Field(
        description="A name, with a town or a director's name if need be; or a SIREN, SIRET or French VAT number."
    )
    postal_code: Annotated[PostalCode | None, BlankIsNone] = Field(
        None, description="Only companies with an establishment there. It doesn't apply to a search by number."
    )
    page: int = Field(1, ge=1, le=1000)


TOOLS = [
    Source(
        "sirene.search",
        "Finds French companies by name or number in the Sirene register. Gives each one's SIREN, whether it is "
        "active, its creation date, head office, directors, staff and latest published figures.",
        Search,
        on_first_use("crewroom.integrations.sirene.client", "search"),
        effect="read",
    )
]
