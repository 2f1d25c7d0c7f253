"""Sirene, the BODACC and the RNE."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from crewroom.integrations.services.calling import Unavailable
from crewroom.integrations.services.companies import doubt_about, number_in
from crewroom.integrations.services.results import compact
from tests.support.source_records import INSOLVENT, RNE_ENTRIES, SOUND, UNKNOWN, YOUNG
from tests.support.sources import Reply
from workspace.errors import Invalid


def test_a_siren_is_read_however_people_write_it():
    for text in [
        "356000000",
        "356 000 000",
        "356\u202f000\u00a0000\u200b",
        "356.000.000",
        "356–000-000",
        "３５６０００００0",
        "SIREN : 356 000 000",
        "N° SIREN 356000000",
        "Siren n°356000000",
        "RCS Paris B 356 000 000",
        "356 000 000 R.C.S. Saint-Étienne",
        "FR 39 356000000",
    ]:
        assert number_in(text) == "356000000", text
    assert number_in("356 000 000 00048") == "35600000000048"
    assert not any(map(number_in, ["35600000", "3560000001", "Studio 356000000", "356000000/../x"]))
    assert not doubt_about("356000000") and "mistyped" in doubt_about("356000001")


def test_a_long_list_or_text_says_that_it_is_cut():
    record = compact({"list": list(range(23)), "text": "a\0" * 2000, "empty": {"of": [None, ""]}, "no": False})

    assert record == {"list": [*range(20), "… and 3 more, not shown"], "text": "a" * 999 + "…", "no": False}


def test_sirene_finds_a_company_by_name_or_number(call):
    [company] = call("sirene.search", query="lefevre menuiserie")["results"]

    assert company == {
        "siren": SOUND,
        "name": "MENUISERIE LEFÈVRE",
        "status": "active",
        "created": "2009-03-02",
        "legal_form_code": "5710",
        "activity_code": "43.32A",
        "staff": "10-19",
        "head_office": {"siret": f"{SOUND}00012", "address": "4 RUE DES ESSAIS 44000 NANTES", "status": "active"},
        "open_establishments": 1,
        "directors": [{"name": "CAMILLE EXEMPLE", "role": "Président de SAS", "born": "1971-05"}],
        "accounts": [{"year": "2025", "revenue_eur": 1840000, "net_income_eur": 96000}],
        "source_url": f"https://annuaire-entreprises.data.gouv.fr/entreprise/{SOUND}",
    }
    for query in ("000 100 016", int(SOUND), "S.A.S. Menuiserie Lefe\u0300vre"):
        assert call("sirene.search", query=query)["results"] == [company]
    assert "establishment_asked_for" in call("sirene.search", query=f"{SOUND} 00012")["results"][0]
    [closed] = call("sirene.search", query="Bréval", postal_code="44 000")["results"]
    assert (closed["status"], closed["closed"]) == ("closed", "2026-04-14")


def test_sirene_pages_and_explains_an_empty_answer(mock, call):
    first, second, third = (call("sirene.search", query="boulangerie", page=page) for page in (1, 2, 3))

    assert (first["total"], first["next_page"]) == (12, 2) and "only 1 to 10 of 12" in first["note"]
    assert len({company["siren"] for company in first["results"] + second["results"]}) == 12
    assert second.keys() == {"total", "results"} and "the last is 2" in third["note"]
    assert "no company matches" in call("sirene.search", query="Bréval", postal_code="75001")["note"]
    assert "mistyped" in call("sirene.search", query="000100017")["note"]
    assert call("sirene.search", query="abc&page=9#x")["total"] == 0 and mock.requests[-1].query["page"] == "1"
    with pytest.raises(Invalid, match="at least 3 characters"):
        call("sirene.search", query="ab")


def test_bodacc_gives_notices_newest_first_and_marks_those_that_could_mislead(call):
    sale, judgment, cancelled = call("bodacc.search", siren="000 100 024")["results"]

    assert judgment["judgment"] == {"nature": "Jugement d'ouverture de liquidation judiciaire", "date": "2026-02-03"}
    assert judgment["source_url"].endswith("?q.id=id:A2026021024") and not judgment.keys() & {"caution", "amendment"}
    assert sale["sirens"] == [YOUNG] and "another's notice" in sale["caution"]
    assert cancelled["amendment"] == "Avis d’annulation"


def test_bodacc_filters_and_pages(call):
    for asked, total in [
        ({"siren": SOUND}, 12),
        ({"name": "000 100 016"}, 12),
        ({"name": "SAS Lefe\u0300vre (menuiserie)", "kind": "Accounts", "since": "2025-07-20"}, 2),
        ({"siren": INSOLVENT, "kind": "insolvency", "name": "", "since": ""}, 1),
        ({"siren": SOUND, "kind": "insolvency"}, 0),
    ]:
        assert call("bodacc.search", **asked)["total"] == total, asked
    assert [notice["kind"] for notice in call("bodacc.search", siren=SOUND, page=2)["results"]][1:] == ["Créations"]
    assert "no notice matches" in call("bodacc.search", siren=UNKNOWN)["note"]


def test_a_models_text_stays_text_in_a_query_or_path(mock, call):
    assert call("bodacc.search", name='Néon\\") or registre like "*')["total"] == 0
    searches = [f'search(commercant, "{word}")' for word in ("Néon", "or", "registre", "like")]
    assert mock.requests.pop().query["where"] == " and ".join(searches)

    for tool, asked in [
        ("bodacc.search", {"siren": f'{SOUND}" or "1'}),
        ("bodacc.search", {"name": '"*'}),
        ("bodacc.search", {"siren": SOUND, "since": "2020' or '1"}),
        ("rne.company", {"siren": f"{SOUND}/../../users"}),
    ]:
        with pytest.raises(Invalid):
            call(tool, **asked)
    assert not mock.requests


def test_the_rne_describes_a_company_or_a_sole_trader(mock, call):
    company = call("rne.company", siren=f"RCS Nantes {SOUND}")

    assert company["capital"] == {"amount": 50000, "currency": "EUR"} and company["registered"] == "2009-03-02"
    assert company["officers"] == [
        {"name": "CAMILLE EXEMPLE", "role": "Président de SAS", "born": "1971-05"},
        {"name": "AUDIT OUEST", "role": "Commissaire aux comptes titulaire", "siren": UNKNOWN},
    ]
    assert "removed" not in company and call("rne.company", siren=INSOLVENT)["removed"] == "2026-04-14"
    assert call("rne.company", siren=YOUNG)["name"] == "CAMILLE EXEMPLE"
    assert call("rne.company", siren=UNKNOWN)["found"] is False
    mock.script("rne", Reply(RNE_ENTRIES[YOUNG]))
    with pytest.raises(Unavailable, match="doesn't describe this company"):
        call("rne.company", siren=SOUND)


def test_the_rne_lists_documents_newest_first(call):
    first = call("rne.documents", siren=SOUND)

    assert (first["total"], first["next_page"]) == (22, 2)
    assert [document["id"] for document in first["results"][:2]] == ["a1", "b2025"]
    assert first["results"][0]["subjects"] == ["Statuts mis à jour: Transfert du siège"]
    assert [document["id"] for document in call("rne.documents", siren=SOUND, kind="accounts", page=2)["results"]] == [
        "b2005"
    ]
    assert "no such document" in call("rne.documents", siren=YOUNG)["note"]
    assert "has no company" in call("rne.documents", siren=UNKNOWN)["note"]


def test_calls_on_several_loops_sign_in_once_and_again_when_the_token_lapses(mock, call):
    for sign_ins in (1, 2):
        with ThreadPoolExecutor(4) as threads:
            assert all(threads.map(lambda _: call("rne.company", siren=SOUND)["found"], range(4)))
        assert [request.method for request in mock.requests].count("POST") == sign_ins
        mock.tokens.clear()


def test_a_wrong_password_gets_no_other_accounts_token_and_is_not_tried_over_and_over(mock, call, clock):
    call("rne.company", siren=SOUND)
    mock.requests.clear()

    for seconds, tries in [(0, 1), (10, 1), (60, 2)]:
        clock.now += seconds
        with pytest.raises(Unavailable, match=r"refused the INPI e-mail address and password.*Settings → Tools"):
            call("rne.company", siren=SOUND, keys=mock.keys | {"inpi_password": "wrong"})
        assert len(mock.requests) == tries
