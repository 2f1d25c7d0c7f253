"""The State's open search of companies, API Recherche d'entreprises."""

from typing import Any

from django.conf import settings as server
from pydantic import BaseModel, JsonValue

from crewroom.integrations.services.calling import Service
from crewroom.integrations.services.companies import doubt_about, number_in, without_legal_form
from crewroom.integrations.services.results import is_whole, joined, listing
from crewroom.integrations.sirene.tools import Search
from crewroom.integrations.sources import Settings
from workspace.errors import Invalid

PAGE, SHORTEST_QUERY = 10, 3
PER_SECOND = 6  # it allows an address 7
STATES = {"A": "active", "C": "closed", "F": "closed"}
STAFF = {
    **{"00": "0", "01": "1-2", "02": "3-5", "03": "6-9", "11": "10-19", "12": "20-49", "21": "50-99", "22": "100-199"},
    **{"31": "200-249", "32": "250-499", "41": "500-999", "42": "1000-1999", "51": "2000-4999", "52": "5000-9999"},
    "53": "10000 or more",
}


class Establishment(BaseModel):
    siret: str | None = None
    adresse: str | None = None
    etat_administratif: str | None = None


class Director(BaseModel):
    nom: str | None = None
    prenoms: str | None = None
    denomination: str | None = None
    siren: str | None = None
    qualite: str | None = None
    date_de_naissance: str | None = None


class Year(BaseModel):
    ca: int | float | None = None
    resultat_net: int | float | None = None


class Company(BaseModel):
    siren: str
    siren_conserve: str | None = None
    nom_complet: str | None
    etat_administratif: str | None
    date_creation: str | None = None
    date_fermeture: str | None = None
    nature_juridique: str | None = None
    activite_principale: str | None = None
    tranche_effectif_salarie: str | None = None
    nombre_etablissements_ouverts: int | None = None
    statut_diffusion: str | None = None
    siege: Establishment | None = None
    matching_etablissements: list[Establishment] | None = None
    dirigeants: list[Director] | None = None
    finances: dict[str, Year] | None = None


class Found(BaseModel):
    results: list[Company]
    total_results: int


async def search(settings: Settings, asked: Search) -> JsonValue:
    number, note = number_in(asked.query), ""
    if len(asked.query) < SHORTEST_QUERY and not asked.postal_code:
        raise Invalid.at("query", f"Give at least {SHORTEST_QUERY} characters, or a postal code as well.")
    found, bare = await _find(number or asked.query, asked), without_legal_form(asked.query)
    if not (found.total_results or number) and bare != asked.query and len(bare) >= SHORTEST_QUERY:
        found, note = await _find(bare, asked), f"The search was repeated without the legal form, as “{bare}”."
    none = "The register answered, and no company matches. It leaves out those that asked not to be published."
    return listing(
        [_record(company, siret=number) for company in found.results],
        total=found.total_results,
        page=asked.page,
        size=PAGE,
        none=joined(none, number and doubt_about(number)),
        note=note,
    )


async def _find(query: str, asked: Search) -> Found:
    service = Service("The Sirene register", server.SIRENE_URL, PER_SECOND)
    place = {"code_postal": asked.postal_code} if asked.postal_code else {}
    reply = await service.send("GET", "/search", params={"q": query, "page": asked.page, "per_page": PAGE, **place})
    found = service.read(Found, reply)
    if not is_whole(found.results, total=found.total_results, page=asked.page, size=PAGE):
        raise service.misshapen("its list disagrees with its count")
    return found


def _record(company: Company, *, siret: str) -> dict[str, Any]:
    years = sorted((company.finances or {}).items(), key=lambda entry: entry[0], reverse=True)[:3]
    named = [place for place in company.matching_etablissements or [] if place.siret == siret]
    return {
        "siren": company.siren,
        "name": company.nom_complet,
        "status": STATES.get(company.etat_administratif or "", "unknown"),
        "replaced_by_siren": company.siren_conserve if company.siren_conserve != company.siren else None,
        "created": company.date_creation,
        "closed": company.date_fermeture,
        "legal_form_code": company.nature_juridique,
        "activity_code": company.activite_principale,
        "staff": STAFF.get(company.tranche_effectif_salarie or ""),
        "head_office": company.siege and _place(company.siege),
        "establishment_asked_for": _place(named[0]) if named else None,
        "open_establishments": company.nombre_etablissements_ouverts,
        "directors": [
            {
                "name": director.denomination or joined(director.prenoms, director.nom),
                "role": director.qualite,
                "born": director.date_de_naissance,
                "siren": director.siren,
            }
            for director in company.dirigeants or []
        ],
        "accounts": [{"year": year, "revenue_eur": of.ca, "net_income_eur": of.resultat_net} for year, of in years],
        "partly_withheld": company.statut_diffusion == "P" or None,
        "source_url": f"https://annuaire-entreprises.data.gouv.fr/entreprise/{company.siren}",
    }


def _place(place: Establishment) -> dict[str, Any]:
    return {"siret": place.siret, "address": place.adresse, "status": STATES.get(place.etat_administratif or "")}
