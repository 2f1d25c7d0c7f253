from datetime import date
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from crewroom.integrations.services.companies import Siren
from crewroom.integrations.sources import Source, on_first_use
from workspace.inputs import AnySpelling, BlankIsNone, Input, OneLine, Storable

Kind = Literal["insolvency", "creation", "change", "sale", "accounts", "removal"]


class Search(Input):
    siren: Annotated[Siren | None, BlankIsNone] = Field(None, description="The company's SIREN: the sure way.")
    name: Annotated[Annotated[str, Field(max_length=200), OneLine, Storable] | None, BlankIsNone] = Field(
        None, description="A company's or trader's name, when there is no SIREN. It matches loosely."
    )
    kind: Annotated[Kind | None, BlankIsNone, AnySpelling] = Field(None, description="Only notices of this kind.")
    since: Annotated[date | None, BlankIsNone] = Field(None, description="Only notices published on or after this day.")
    page: int = Field(1, ge=1, le=1000)

    @model_validator(mode="after")
    def check_subject(self) -> Self:
        if not (self.siren or any(map(str.isalnum, self.name or ""))):
            raise ValueError("Give a siren or a name.")
        return self


TOOLS = [
    Source(
        "bodacc.search",
        "Lists a French company's legal notices in the BODACC, newest first. They tell of insolvency proceedings, "
        "creations, changes, sales, filed accounts and removals from the register.",
        Search,
        on_first_use("crewroom.integrations.bodacc.client", "search"),
        effect="read",
    )
]
