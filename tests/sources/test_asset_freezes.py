import json
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crewroom.integrations.gels_avoirs.register import Register
from crewroom.integrations.services.calling import Unavailable
from tests.support.source_records import FREEZES, freeze
from tests.support.sources import Reply


def file_of(entries):
    return json.dumps({"Publications": {"PublicationDetail": entries}}, ensure_ascii=False).encode("utf-8-sig")


CROWD = [freeze(100 + number, "Personne morale", f"International Trading N{number}") for number in range(30)]
REGISTER = Register(file_of(FREEZES + CROWD))
FOUND = {
    "same_name": {
        1: ["shuvorin, aleksandr yuryevich"],
        2: ["Zarnitsa Metal", "ZARNITSA-MÉTAL S.A.S.", "JSC «Metal Zarnitsa»", "зарница металл", "Z.M. Trading Ltd"],
        3: ["Abdulrahman Al Tajribi", "Tajribi Abdul-Rahman", "Abdul Rahman Altajribi"],
        4: ["L'Etoile fictive", "ＥＴＯＩＬＥ\u00a0FIC\u00adTIVE"],
        5: [
            "jean francois d’oeuvray ndialo",
            "Jean-Franc\u0327ois Doeuvray N’Dialo",
            "Jean François d Oeuvray N Dialo",
        ],
        6: ["Bespoke Test"],
    },
    "all_words": {1: ["Shuvorin", "M. Aleksandr Shuvorin", "A.Y. Shuvorin", "Шуворин"], 5: ["Œuvray"]},
    "similar_spelling": {
        1: ["Alexandre Chouvorine", "Alexander Schuworin", "Shuvorn", "Shuvroin", "Александр Юрьевич Шуворин"],
        3: ["Abdel Rahman el Tadjribi"],
    },
    "some_words": {
        1: ["Aleksandr Ivan Shuvorin"],
        2: ["Zarnitsa Metal Europe Holding"],
        6: ["BespokeTest France"],
    },
    "same_number": {
        1: ["1808 990011", "990011"],
        2: ["000300012", "000 300 012 00017", "FR12000300012"],
        4: ["IMO 9000001"],
    },
}


def test_a_name_is_found_however_people_write_it_and_says_how():
    expected = {
        query: [(entry, how)] for how, of in FOUND.items() for entry, queries in of.items() for query in queries
    }

    found = {
        query: [(match.entry, match.likeness.name.lower()) for match in REGISTER.matches(query)] for query in expected
    }

    assert found == expected


def test_a_legal_form_a_first_name_or_common_words_alone_make_no_lead():
    for query in [
        "Menuiserie Lefèvre SAS",
        "Aleksandr Petrov",
        "J.P. Trading",
        "Dupont International Trading",
        "JSC",
        "300012 5",
        "9000002",
    ]:
        assert REGISTER.matches(query) == [], query


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text("abcdeéèçñøßłшжαβ'-.", min_size=1, max_size=9), min_size=1, max_size=4), st.randoms())
def test_a_listed_name_is_found_in_any_order_case_and_unicode_form(words, random):
    register = Register(file_of([freeze(1, "Personne physique", " ".join([*words, "Test"]))]))

    query = unicodedata.normalize("NFD", "  ".join(random.sample([*words, "Test"], len(words) + 1)).upper())

    assert [match.entry for match in register.matches(query)] == [1]


def test_an_entry_gives_what_tells_namesakes_apart(call):
    found = call("gels_avoirs.search", query="Shuvorin")

    assert found["note"] == "Searched all 6 entries of the register published on 2026-12-30."
    assert found["results"] == [
        {
            "match": "all_words",
            "matched_on": "Aleksandr Yuryevich SHUVORIN",
            "name": "Aleksandr Yuryevich SHUVORIN",
            "kind": "person",
            "born": ["1976-10-20", "1977"],
            "identifiers": ["série 1808 n° 990011"],
            "legal_bases": ["Règlement d'essai"],
            "reasons": "Motif d'essai.",
            "source_url": "https://gels-avoirs.dgtresor.gouv.fr/Gels/RegistreDetail?idRegistre=1",
        }
    ]
    assert "search by name too" in call("gels_avoirs.search", query=123456789)["note"]


def test_the_closest_come_first_and_the_rest_are_counted(mock, call):
    mock.freezes = [*CROWD, freeze(200, "Personne morale", "Trading International")]

    found = call("gels_avoirs.search", query="International Trading")

    assert [entry["match"] for entry in found["results"]] == ["same_name", *["all_words"] * 4]
    assert "only 1 to 5 of 31" in found["note"]
    assert len(call("gels_avoirs.search", query="International Trading", page=7)["results"]) == 1


def test_one_download_serves_all_loops_for_an_hour_and_an_old_copy_clears_no_one(mock, call, clock):
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda _: call("gels_avoirs.search", query="Newcomer")["total"], range(4))) == [0] * 4
    assert len(mock.requests) == 1

    clock.now += 3601
    mock.freezes.append(freeze(7, "Personne morale", "Newcomer"))
    renamed = [{key.lower(): value for key, value in entry.items()} for entry in FREEZES]
    for reply in [Reply(status=500), *map(Reply, (file_of(FREEZES)[:-300], file_of([]), file_of(renamed)))]:
        mock.script("gels_avoirs", reply)
        with pytest.raises(Unavailable):
            call("gels_avoirs.search", query="Newcomer")

    assert call("gels_avoirs.search", query="Newcomer")["total"] == 1
