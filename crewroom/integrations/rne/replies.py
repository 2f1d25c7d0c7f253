"""The parts of INPI's replies that Crewroom reads. Its fields are these, in camel case."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic.alias_generators import to_camel


class Part(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def without_blanks(cls, given: Any) -> Any:
        """What it lacks is sometimes absent, and sometimes null."""
        return {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else given


class Person(Part):
    nom: str = ""
    nom_usage: str = ""
    prenoms: list[str] = []
    date_de_naissance: str = ""
    nationalite: str = ""
    role: str = ""


class Individual(Part):
    description_personne: Person = Person()


class Firm(Part):
    siren: str = ""
    denomination: str = ""
    nom_commercial: str = ""
    forme_juridique: str = ""
    code_ape: str = ""
    date_immat: str = ""
    date_rad: str = ""
    role_entreprise: str = ""


class Officer(Part):
    individu: Individual = Individual()
    entreprise: Firm = Firm()
    role_entreprise: str = ""
    libelle_role_entreprise: str = ""
    actif: bool = True


class Statutes(Part):
    objet: str = ""
    montant_capital: float | None = None
    devise_capital: str = ""


class Identity(Part):
    entreprise: Firm = Firm()
    entrepreneur: Individual = Individual()
    description: Statutes = Statutes()


class Address(Part):
    num_voie: str = ""
    indice_repetition: str = ""
    type_voie: str = ""
    voie: str = ""
    code_postal: str = ""
    commune: str = ""
    pays: str = ""


class Seat(Part):
    adresse: Address = Address()


class Ending(Part):
    date_radiation: str = ""
    date_cessation_totale_activite: str = ""


class Observation(Part):
    date_ajout: str = ""
    texte: str = ""
    etat_obs: str = ""


class Observations(Part):
    rcs: list[Observation] = []


class Officers(Part):
    pouvoirs: list[Officer] = []


class Holder(Part):
    identite: Identity
    adresse_entreprise: Seat = Seat()
    composition: Officers = Officers()
    detail_cessation_entreprise: Ending = Ending()
    observations: Observations = Observations()


class Creation(Part):
    date_creation: str = ""
    forme_juridique: str = ""


class Content(Part):
    nature_creation: Creation = Creation()
    personne_morale: Holder | None = None
    personne_physique: Holder | None = None
    exploitation: Holder | None = None


class Formality(Part):
    siren: str
    content: Content
    diffusion_commerciale: bool = True


class Entry(Part):
    updated_at: str = ""
    formality: Formality


class Decision(Part):
    type_acte: str = ""
    decision: str = ""


class Document(Part):
    id: str
    date_depot: str = ""
    date_cloture: str = ""
    confidentiality: str = ""
    libelle: str = ""
    type_rdd: list[Decision] = []
    deleted: bool = False


class Attachments(Part):
    actes: list[Document] = []
    bilans: list[Document] = []

    @model_validator(mode="after")
    def check_lists(self) -> Self:
        if not self.model_fields_set:
            raise ValueError("it has neither actes nor bilans")
        return self
