"""What the mock services hold, in each one's own shape. The companies, people and numbers are made up."""

import json

SOUND, INSOLVENT, YOUNG, UNKNOWN = "000100016", "000100024", "000100032", "000100040"  # SIRENs
NAMES = {SOUND: "MENUISERIE LEFÈVRE", INSOLVENT: "TRANSPORTS BRÉVAL", YOUNG: "ATELIER NÉON"}


def company(siren, name, created="2009-03-02", **more):
    return {
        "siren": siren,
        "nom_complet": name,
        "nom_raison_sociale": name,
        "sigle": None,
        "nombre_etablissements": 1,
        "nombre_etablissements_ouverts": 1,
        "siege": {"siret": f"{siren}00012", "adresse": "4 RUE DES ESSAIS 44000 NANTES", "etat_administratif": "A"}
        | {"code_postal": "44000"},
        "activite_principale": "43.32A",
        "date_creation": created,
        "date_fermeture": None,
        "dirigeants": [
            {"nom": "EXEMPLE", "prenoms": "CAMILLE", "date_de_naissance": "1971-05", "qualite": "Président de SAS"}
            | {"type_dirigeant": "personne physique"}
        ],
        "etat_administratif": "A",
        "nature_juridique": "5710",
        "tranche_effectif_salarie": "11",
        "statut_diffusion": "O",
        "matching_etablissements": [],
        "finances": {"2025": {"ca": 1840000, "resultat_net": 96000}},
        "complements": {"est_association": False},
    } | more


COMPANIES = [
    company(SOUND, NAMES[SOUND]),
    company(INSOLVENT, NAMES[INSOLVENT], etat_administratif="C", date_fermeture="2026-04-14", finances=None),
    company(YOUNG, NAMES[YOUNG], created="2026-09-01", finances=None, tranche_effectif_salarie="NN"),
    *(company(f"0002{number:05}", f"BOULANGERIE DU PORT {number}") for number in range(12)),
]

FAMILIES = {
    "creation": "Créations",
    "dpc": "Dépôts des comptes",
    "collective": "Procédures collectives",
    "vente": "Ventes et cessions",
}


def notice(siren, published, family, also=(), typeavis="annonce", **packed):
    def spaced(number):
        return f"{number[:3]} {number[3:6]} {number[6:]}"

    person = {"typePersonne": "pm", "numeroImmatriculation": {"numeroIdentification": spaced(siren), "codeRCS": "RCS"}}
    id = f"A{published.replace('-', '')}{siren[-2:]}"
    return {
        "id": id,
        "dateparution": published,
        "numeroannonce": int(siren[-2:]),
        "typeavis": typeavis,
        "typeavis_lib": "Avis initial" if typeavis == "annonce" else "Avis d’annulation",
        "familleavis": family,
        "familleavis_lib": FAMILIES[family],
        "tribunal": "Greffe du Tribunal de Commerce de Nantes",
        "commercant": NAMES[siren],
        "ville": "Nantes",
        "registre": [form for number in (siren, *also) for form in (number, spaced(number))],
        "listepersonnes": json.dumps({"personne": person | {"denomination": NAMES[siren]}}),
        **dict.fromkeys(("jugement", "acte", "depot", "modificationsgenerales", "radiationaurcs", "divers")),
        **{field: json.dumps(value) for field, value in packed.items()},
        "url_complete": f"https://www.bodacc.fr/pages/annonces-commerciales-detail/?q.id=id:{id}",
    }


NOTICES = [
    notice(SOUND, "2009-03-12", "creation", acte={"creation": {"categorieCreation": "Immatriculation"}}),
    *(
        notice(
            SOUND, f"{year + 1}-07-20", "dpc", depot={"dateCloture": f"{year}-12-31", "typeDepot": "Comptes annuels"}
        )
        for year in range(2015, 2026)
    ),
    notice(
        INSOLVENT,
        "2026-02-10",
        "collective",
        jugement={"nature": "Jugement d'ouverture de liquidation judiciaire", "date": "2026-02-03"},
    ),
    notice(INSOLVENT, "2025-01-09", "dpc", typeavis="annulation", parutionavisprecedent={"numeroAnnonce": "157"}),
    notice(YOUNG, "2026-09-08", "creation", acte={"dateCommencementActivite": "2026-09-01"}),
    notice(YOUNG, "2026-09-22", "vente", also=[INSOLVENT], acte={"vente": {"categorieVente": "Achat d'un fonds"}}),
]


def rne_entry(siren, **holder):
    content = {"natureCreation": {"dateCreation": "2009-03-02", "formeJuridique": "5710"}, **holder}
    return {"updatedAt": "2026-05-13T07:19:58+02:00", "siren": siren, "formality": {"siren": siren, "content": content}}


PERSON = {"nom": "EXEMPLE", "prenoms": ["CAMILLE"], "nomUsage": None, "dateDeNaissance": "1971-05", "role": "73"}
RNE_ENTRIES = {
    SOUND: rne_entry(
        SOUND,
        personneMorale={
            "identite": {
                "entreprise": {"siren": SOUND, "denomination": NAMES[SOUND], "dateImmat": "2009-03-02T00:00:00+01:00"},
                "description": {"objet": "Menuiserie bois", "montantCapital": 50000.0, "deviseCapital": "EUR"},
            },
            "adresseEntreprise": {
                "adresse": {"numVoie": "4", "typeVoie": "RUE", "voie": "DES ESSAIS", "commune": "NANTES"}
            },
            "composition": {
                "pouvoirs": [
                    {"individu": {"descriptionPersonne": PERSON, "adresseDomicile": {"commune": "Rezé"}}},
                    {"entreprise": {"roleEntreprise": "71", "siren": UNKNOWN, "denomination": "AUDIT OUEST"}},
                ]
            },
            "detailCessationEntreprise": {"repreneurs": []},
            "observations": {"rcs": [{"dateAjout": "2012-02-23", "texte": "Transfert du siège "}]},
        },
    ),
    INSOLVENT: rne_entry(
        INSOLVENT,
        personneMorale={
            "identite": {"entreprise": {"siren": INSOLVENT, "denomination": NAMES[INSOLVENT]}},
            "detailCessationEntreprise": {"dateRadiation": "2026-04-14T00:00:00+02:00"},
            "observations": None,
        },
    ),
    YOUNG: rne_entry(YOUNG, personnePhysique={"identite": {"entrepreneur": {"descriptionPersonne": PERSON}}}),
}
RNE_FILES = {
    SOUND: {
        "actes": [
            {"id": "a1", "dateDepot": "2026-08-10", "confidentiality": "Public"}
            | {"typeRdd": [{"typeActe": "Statuts mis à jour", "decision": "Transfert du siège"}]},
            {"id": "a2", "dateDepot": "2026-08-11", "deleted": True},
        ],
        "bilans": [
            {"id": f"b{year}", "dateDepot": f"{year + 1}-07-01", "dateCloture": f"{year}-12-31", "typeBilan": "C"}
            for year in range(2005, 2026)
        ],
        "bilansSaisis": [],
    }
}


def freeze(id, nature, name, **details):
    details["FONDEMENT_JURIDIQUE"] = [{"FondementJuridique": 1, "FondementJuridiqueLabel": "Règlement d'essai"}]
    listed = [{"TypeChamp": kind, "Valeur": values} for kind, values in details.items()]
    return {"IdRegistre": id, "Nature": nature, "Nom": name, "RegistreDetail": listed}


FREEZES = [
    freeze(
        1,
        "Personne physique",
        "SHUVORIN",
        PRENOM=[{"Prenom": "Aleksandr Yuryevich "}],
        DATE_DE_NAISSANCE=[{"Jour": "20", "Mois": "10", "Annee": "1976"}, {"Jour": "", "Mois": "", "Annee": "1977"}],
        PASSEPORT=[{"NumeroPasseport": " série 1808 n° 990011", "Commentaire": ""}],
        MOTIFS=[{"Motifs": "Motif d'essai."}],
    ),
    freeze(
        2,
        "Personne morale",
        "Joint Stock Company “Zarnitsa Métal”",
        ALIAS=[{"Alias": "АО Зарница Металл;  ZM Trading", "Commentaire": ""}],
        IDENTIFICATION=[{"Identification": "/", "Commentaire": "SIREN : 000 300 012"}],
        ADRESSE_PM=[{"Adresse": "1 rue des Essais", "Pays": "FRANCE"}],
    ),
    freeze(3, "Personne physique", "AL-TAJRIBI", PRENOM=[{"Prenom": "Abdul Rahman"}]),
    freeze(4, "Navire", "Étoile Fictive", NUMERO_OMI=[{"NumeroOMI": "9000001"}]),
    freeze(5, "Personne physique", "D'ŒUVRAY-N'DIALO", PRENOM=[{"Prenom": "Jean-François"}]),
    freeze(6, "Personne morale", "BespokeTest"),
]
