from typing import Annotated, Literal

from pydantic import Field

from crewroom.integrations.services.companies import Siren
from crewroom.integrations.sources import Setting, Source, on_first_use
from workspace.inputs import AnySpelling, BlankIsNone, Input

USERNAME = Setting(
    "inpi_username", "INPI e-mail address", "Of an account at data.inpi.fr that has access to the RNE APIs.", "text"
)
PASSWORD = Setting("inpi_password", "INPI password")


class Company(Input):
    siren: Siren = Field(description="The company's SIREN.")


class Documents(Company):
    kind: Annotated[Literal["deed", "accounts"] | None, BlankIsNone, AnySpelling] = Field(
        None, description="Only documents of this kind."
    )
    page: int = Field(1, ge=1, le=1000)


TOOLS = [
    Source(
        "rne.company",
        "Reads a French company's entry in the national register (RNE). Gives its legal form, capital, purpose, "
        "officers, removal if any, and the registry's observations.",
        Company,
        on_first_use("crewroom.integrations.rne.client", "company"),
        effect="read",
        needs=(USERNAME, PASSWORD),
    ),
    Source(
        "rne.documents",
        "Lists the deeds and annual accounts that a French company has filed with the RNE. Gives each one's dates "
        "and subject, newest first, but not its content.",
        Documents,
        on_first_use("crewroom.integrations.rne.client", "documents"),
        effect="read",
        needs=(USERNAME, PASSWORD),
    ),
]
