"""The Trésor's whole register, read from its JSON file an entry at a time."""

import codecs
import json
import re
from typing import Any

import ijson
from pydantic import BaseModel, Field

from crewroom.integrations.gels_avoirs.names import Likeness, Match, Names
from crewroom.integrations.services.results import joined

ENTRY_PAGE = "https://gels-avoirs.dgtresor.gouv.fr/Gels/RegistreDetail?idRegistre="
KINDS = {"Personne physique": "person", "Personne morale": "organisation", "Navire": "ship"}
NUMBERS = {
    "IDENTIFICATION": "Identification",
    "PASSEPORT": "NumeroPasseport",
    "AUTRE_IDENTITE": "NumeroCarte",
    "NUMERO_OMI": "NumeroOMI",
}
SHORTEST_NUMBER = 6
_NUMBER = re.compile(r"[0-9](?:[\s.-]?[0-9])*")


class Detail(BaseModel):
    kind: str = Field(alias="TypeChamp")
    values: list[dict[str, Any]] | None = Field(alias="Valeur")


class Entry(BaseModel):
    id: int = Field(alias="IdRegistre")
    nature: str | None = Field(alias="Nature")
    name: str | None = Field(alias="Nom")
    details: list[Detail] | None = Field(alias="RegistreDetail")

    def texts(self, kind: str, *fields: str, by: str = ", ") -> list[str]:
        values = [value for detail in self.details or [] if detail.kind == kind for value in detail.values or []]
        texts = (joined(*(str(value.get(field) or "").strip(" /") for field in fields), by=by) for value in values)
        return list(dict.fromkeys(filter(None, texts)))


class Register:
    def __init__(self, content: bytes) -> None:
        """Raises ValueError or ijson's JSONError, unless the file is whole."""
        content = content.removeprefix(codecs.BOM_UTF8)
        # Without use_float, a very long integer ends the process.
        self.published = str(next(ijson.items(content, "Publications.DatePublication", use_float=True), ""))[:10]
        self._names = Names()
        self._records: dict[int, bytes] = {}  # as JSON, which takes less memory
        self._numbers: list[tuple[str, int, str]] = []
        for item in ijson.items(content, "Publications.PublicationDetail.item", use_float=True):
            self._add(Entry.model_validate(item))
        if not self._records:
            raise ValueError("it lists no one")

    def __len__(self) -> int:
        return len(self._records)

    def matches(self, query: str) -> list[Match]:
        """The best of each entry, best first."""
        found = self._names.like(query)
        for asked in _numbers_in(query):
            # A SIRET begins with its company's SIREN, and a French VAT number ends with it.
            forms = {asked, asked[:9] if len(asked) == 14 else asked, asked[2:] if len(asked) == 11 else asked}
            found += [
                Match(Likeness.SAME_NUMBER, 0, entry, text)
                for number, entry, text in self._numbers
                if _is(number, forms)
            ]
        best: dict[int, Match] = {}
        for match in sorted(found):
            best.setdefault(match.entry, match)
        return list(best.values())

    def record(self, match: Match) -> dict[str, Any]:
        how = {"match": match.likeness.name.lower(), "matched_on": match.name}
        return how | json.loads(self._records[match.entry])

    def _add(self, entry: Entry) -> None:
        first_names, aliases = entry.texts("PRENOM", "Prenom"), entry.texts("ALIAS", "Alias")
        name = joined(*first_names, entry.name)
        for text in dict.fromkeys([name, *(part.strip() for alias in aliases for part in alias.split(";"))]):
            self._names.add(entry.id, text)
        numbers = [text for kind, field in NUMBERS.items() for text in entry.texts(kind, "Commentaire", field, by=": ")]
        self._numbers += [(number, entry.id, text) for text in numbers for number in _numbers_in(text)]
        record = {
            "name": name,
            "kind": KINDS.get(entry.nature or "", entry.nature),
            "aliases": aliases,
            "born": entry.texts("DATE_DE_NAISSANCE", "Annee", "Mois", "Jour", by="-"),
            "birthplaces": entry.texts("LIEU_DE_NAISSANCE", "Lieu", "Pays"),
            "nationalities": entry.texts("NATIONALITE", "Pays"),
            "titles": entry.texts("TITRE", "Titre"),
            "addresses": entry.texts("ADRESSE_PM", "Adresse", "Pays") + entry.texts("ADRESSE_PP", "Adresse", "Pays"),
            "identifiers": numbers,
            "legal_bases": entry.texts("FONDEMENT_JURIDIQUE", "FondementJuridiqueLabel"),
            "reasons": " ".join(entry.texts("MOTIFS", "Motifs")),
            "source_url": f"{ENTRY_PAGE}{entry.id}",
        }
        self._records[entry.id] = json.dumps(record, ensure_ascii=False).encode(errors="replace")


def _numbers_in(text: str) -> set[str]:
    """Digits that spaces part may be one number or several."""
    numbers = {re.sub(r"\D", "", found) for found in _NUMBER.findall(text)} | set(re.findall("[0-9]+", text))
    return {number for number in numbers if len(number) >= SHORTEST_NUMBER}


def _is(listed: str, forms: set[str]) -> bool:
    return listed in forms or (len(listed) == 14 and listed[:9] in forms) or (len(listed) == 11 and listed[2:] in forms)
