"""What all records share, and the people whom they name."""

from datetime import datetime
from typing import Annotated, ClassVar
from uuid import UUID

from pydantic import AfterValidator, AwareDatetime, BaseModel, Field

from workspace.inputs import Name


def _sensible(moment: datetime) -> datetime:
    if not 1900 <= moment.year < 3000:
        raise ValueError("Give a year from 1900 to 2999.")
    return moment


Moment = Annotated[AwareDatetime, AfterValidator(_sensible)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Tokens = Annotated[int, Field(ge=0, lt=2**53)]
Amount = Annotated[float, Field(allow_inf_nan=False)]


class Record(BaseModel, defer_build=True):
    section: ClassVar[str]

    @property
    def identity(self) -> str:
        """Two records of a section with the same one are the same thing."""
        return str(getattr(self, "id").hex)  # noqa: B009


class PersonRecord(Record):
    section = "people"
    id: UUID
    name: Name
    email: str = Field("", max_length=254)
    role: str = ""  # only told: a file can't give anyone an account
