"""INPI's Registre national des entreprises."""

from typing import Any

from pydantic import JsonValue

from crewroom.integrations.rne.account import Account
from crewroom.integrations.rne.replies import Attachments, Document, Entry, Holder, Officer, Person
from crewroom.integrations.rne.tools import Company, Documents
from crewroom.integrations.services.companies import doubt_about
from crewroom.integrations.services.results import compact, joined, listing
from crewroom.integrations.sources import Settings

PAGE = 20
COMPANY_PAGE = "https://data.inpi.fr/entreprises/"
ROLES = {
    "30": "Gérant",
    "40": "Liquidateur",
    "51": "Président du conseil d'administration",
    "52": "Président du directoire",
    "53": "Directeur général",
    "60": "Président du conseil d'administration et directeur général",
    "61": "Président du conseil de surveillance",
    "63": "Membre du directoire",
    "64": "Membre du conseil de surveillance",
    "65": "Administrateur",
    "70": "Directeur général délégué",
    "71": "Commissaire aux comptes titulaire",
    "72": "Commissaire aux comptes suppléant",
    "73": "Président de SAS",
    "97": "Mandataire ad hoc",
    "98": "Administrateur provisoire",
}


async def company(settings: Settings, asked: Company) -> JsonValue:
    account = Account(settings)
    if (reply := await account.get(f"/api/companies/{asked.siren}")) is None:
        return {"found": False, "note": _unknown(asked.siren)}
    entry = account.service.read(Entry, reply)
    content = entry.formality.content
    holder = content.personne_morale or content.personne_physique or content.exploitation
    if holder is None or entry.formality.siren != asked.siren:
        raise account.service.misshapen("it doesn't describe this company")
    return {"found": True, **compact(_record(entry, holder))}


async def documents(settings: Settings, asked: Documents) -> JsonValue:
    account = Account(settings)
    if (reply := await account.get(f"/api/companies/{asked.siren}/attachments")) is None:
        return listing([], total=0, page=asked.page, size=PAGE, none=_unknown(asked.siren))
    filed = account.service.read(Attachments, reply)
    records = [
        _document(document, kind, asked.siren)
        for kind, of_kind in (("deed", filed.actes), ("accounts", filed.bilans))
        for document in of_kind
        if asked.kind in (None, kind) and not document.deleted
    ]
    records.sort(key=lambda record: record["filed"], reverse=True)
    none = joined("The RNE answered, and holds no such document of this company.", doubt_about(asked.siren))
    return listing(records[(asked.page - 1) * PAGE :][:PAGE], total=len(records), page=asked.page, size=PAGE, none=none)


def _unknown(siren: str) -> str:
    return joined(f"The RNE answered, and has no company {siren}.", doubt_about(siren))


def _record(entry: Entry, holder: Holder) -> dict[str, Any]:
    firm, statutes, creation = (
        holder.identite.entreprise,
        holder.identite.description,
        entry.formality.content.nature_creation,
    )
    at, ending = holder.adresse_entreprise.adresse, holder.detail_cessation_entreprise
    observations = sorted(holder.observations.rcs, key=lambda observation: observation.date_ajout, reverse=True)
    return {
        "siren": entry.formality.siren,
        "name": firm.denomination or _name_of(holder.identite.entrepreneur.description_personne),
        "trade_name": firm.nom_commercial,
        "legal_form_code": firm.forme_juridique or creation.forme_juridique,
        "activity_code": firm.code_ape,
        "created": creation.date_creation[:10],
        "registered": firm.date_immat[:10],
        "ceased": ending.date_cessation_totale_activite[:10],
        "removed": (ending.date_radiation or firm.date_rad)[:10],
        "capital": {"amount": statutes.montant_capital, "currency": statutes.devise_capital},
        "purpose": statutes.objet,
        "address": joined(
            at.num_voie, at.indice_repetition, at.type_voie, at.voie, at.code_postal, at.commune, at.pays
        ),
        "officers": [_officer(officer) for officer in holder.composition.pouvoirs if officer.actif],
        "observations": [
            {"date": one.date_ajout[:10], "text": one.texte, "state": one.etat_obs} for one in observations
        ],
        "refuses_marketing_use": not entry.formality.diffusion_commerciale or None,
        "updated": entry.updated_at[:10],
        "source_url": COMPANY_PAGE + entry.formality.siren,
    }


def _officer(officer: Officer) -> dict[str, Any]:
    person, firm = officer.individu.description_personne, officer.entreprise
    code = officer.role_entreprise or person.role or firm.role_entreprise
    return {
        "name": firm.denomination or _name_of(person),
        "role": officer.libelle_role_entreprise or ROLES.get(code) or (code and f"INPI's role {code}"),
        "born": person.date_de_naissance[:7],
        "nationality": person.nationalite,
        "siren": firm.siren,
    }


def _name_of(person: Person) -> str:
    return joined(
        *person.prenoms, person.nom, f"({person.nom_usage})" if person.nom_usage not in ("", person.nom) else ""
    )


def _document(document: Document, kind: str, siren: str) -> dict[str, Any]:
    return {
        "id": document.id,
        "kind": kind,
        "filed": document.date_depot[:10],
        "year_ended": document.date_cloture[:10],
        "subjects": [joined(one.type_acte, one.decision, by=": ") for one in document.type_rdd] or [document.libelle],
        "confidentiality": document.confidentiality,
        "source_url": COMPANY_PAGE + siren,
    }
