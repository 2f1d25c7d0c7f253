"""The BODACC's commercial notices, through Opendatasoft's Explore API v2.1."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Annotated, Any
from urllib.parse import quote

from django.conf import settings as server
from pydantic import BaseModel, BeforeValidator, JsonValue
from pydantic_core import from_json

from crewroom.integrations.bodacc.tools import Search
from crewroom.integrations.services.calling import Service
from crewroom.integrations.services.companies import doubt_about, number_in, without_legal_form
from crewroom.integrations.services.results import is_whole, joined, listing
from crewroom.integrations.sources import Settings

RECORDS = "/api/explore/v2.1/catalog/datasets/annonces-commerciales/records"
NOTICE_PAGE = "https://www.bodacc.fr/pages/annonces-commerciales-detail/?q.id=id:"
PAGE, PER_SECOND, MOST_WORDS = 10, 5, 12
FAMILIES = {
    "insolvency": ["collective", "conciliation", "retablissement_professionnel"],
    "creation": ["creation", "immatriculation"],
    "change": ["modification"],
    "sale": ["vente"],
    "accounts": ["dpc"],
    "removal": ["radiation"],
}


def _unpacked(value: Any) -> Any:
    """The dataset keeps JSON in fields of text."""
    return from_json(value) if isinstance(value, str) and value.startswith(("{", "[")) else value


Packed = Annotated[Any, BeforeValidator(_unpacked)]


class Notice(BaseModel):
    id: str
    dateparution: str
    familleavis_lib: str | None
    typeavis: str | None = None
    typeavis_lib: str | None = None
    commercant: str | None = None
    ville: str | None = None
    tribunal: str | None = None
    listepersonnes: Packed = None
    jugement: Packed = None
    acte: Packed = None
    modificationsgenerales: Packed = None
    depot: Packed = None
    radiationaurcs: Packed = None
    divers: Packed = None
    listeprecedentproprietaire: Packed = None
    listeprecedentexploitant: Packed = None
    parutionavisprecedent: Packed = None


class Found(BaseModel):
    total_count: int
    results: list[Notice]


async def search(settings: Settings, asked: Search) -> JsonValue:
    service, siren = (
        Service("The BODACC", server.BODACC_URL, PER_SECOND),
        asked.siren or number_in(asked.name or "")[:9],
    )
    query = {
        "where": " and ".join(_conditions(asked, siren)),
        "order_by": "dateparution desc, numeroannonce desc",
        "limit": PAGE,
        "offset": (asked.page - 1) * PAGE,
    }
    found = service.read(Found, await service.send("GET", RECORDS, params=query))
    if not is_whole(found.results, total=found.total_count, page=asked.page, size=PAGE):
        raise service.misshapen("its list disagrees with its count")
    doubt = siren and joined(doubt_about(siren), "A craft business's notices may be filed under its name alone.")
    return listing(
        [_record(notice, siren) for notice in found.results],
        total=found.total_count,
        page=asked.page,
        size=PAGE,
        none=joined("The BODACC answered, and no notice matches.", doubt),
        note="A name matches loosely: check each notice's SIREN." if found.results and not siren else "",
    )


def _conditions(asked: Search, siren: str) -> Iterator[str]:
    """Of the model's text, only letters and digits enter the query, so none of it can be read as ODSQL."""
    if siren:
        yield f'registre="{siren}"'
    else:
        name = unicodedata.normalize("NFC", asked.name or "")
        words = re.findall(r"[^\W_]+", without_legal_form(name)) or re.findall(r"[^\W_]+", name)
        for word in ([word for word in words if len(word) > 1] or words)[:MOST_WORDS]:
            yield f'search(commercant, "{word}")'
    if asked.kind:
        yield "(" + " or ".join(f'familleavis="{family}"' for family in FAMILIES[asked.kind]) + ")"
    if asked.since:
        yield f"dateparution>=date'{asked.since.isoformat()}'"


def _record(notice: Notice, siren: str) -> dict[str, Any]:
    subjects = list(dict.fromkeys(_sirens_in(notice.listepersonnes)))
    is_of_another = siren and subjects and siren not in subjects
    return {
        "id": notice.id,
        "published": notice.dateparution,
        "kind": notice.familleavis_lib,
        "amendment": notice.typeavis_lib if notice.typeavis != "annonce" else None,
        "amends": notice.parutionavisprecedent,
        "name": notice.commercant,
        "sirens": subjects,
        "caution": f"This is another's notice, which names {siren} as a party." if is_of_another else None,
        "town": notice.ville,
        "court": notice.tribunal,
        "judgment": notice.jugement,
        "deed": notice.acte,
        "change": notice.modificationsgenerales,
        "accounts": notice.depot,
        "removal": notice.radiationaurcs,
        "other": notice.divers,
        "former_owner": notice.listeprecedentproprietaire,
        "former_operator": notice.listeprecedentexploitant,
        "source_url": NOTICE_PAGE + quote(notice.id, safe=""),
    }


def _sirens_in(node: Any) -> Iterator[str]:
    """Of the persons that a notice is about. Its `registre` also holds sellers and former operators."""
    if isinstance(node, list):
        for item in node:
            yield from _sirens_in(item)
    elif isinstance(node, dict):
        for key, value in node.items():
            if key.startswith("numeroIdentification") and (number := number_in(str(value))):
                yield number[:9]
            yield from _sirens_in(value)
