"""French companies' numbers and names, as people write them."""

import re
import unicodedata
from typing import Annotated, Any

from pydantic import BeforeValidator

from workspace.text import fold_for_search

_FORMS = "sa sas sasu sarl eurl snc sci sca scs scop selarl selas gie ei eirl ste societe"
LEGAL_FORMS = frozenset(_FORMS.split())
_NUMBER = re.compile(
    r"(?:no|n°|numero|de|siren|siret|tva|vat)*(?:rcs[^\W\d]*)?(?:fr\w{2})?(?P<number>[0-9]{9}|[0-9]{14})(?:rcs[^\W\d]*)?"
)


def number_in(text: str) -> str:
    """The SIREN or SIRET, if the text is one: spaced, labelled, with its registry's town, or inside a VAT number."""
    visible = "".join(character for character in text[:200] if unicodedata.category(character) != "Cf")
    found = _NUMBER.fullmatch(re.sub(r"[\s.,:'’()\u2010-\u2015-]", "", fold_for_search(visible)))
    return found["number"] if found else ""


def doubt_about(number: str) -> str:
    """A mistyped SIREN finds nothing, which would read as a clean record."""
    digits = [int(digit) * (1 + place % 2) for place, digit in enumerate(number[:9])]
    if sum(digit // 10 + digit % 10 for digit in digits) % 10 == 0:
        return ""
    return f"{number[:9]} fails a SIREN's check digit, so it is probably mistyped."


def without_legal_form(name: str) -> str:
    """Registers keep the form apart from the name."""
    return " ".join(
        word for word in name.split() if fold_for_search(word).replace(".", "").strip("(),") not in LEGAL_FORMS
    )


def _as_text(value: Any) -> Any:
    return f"{value:09}" if type(value) is int else value  # a number has lost its leading zeros


def _as_siren(value: Any) -> Any:
    if not isinstance(text := _as_text(value), str):
        return text
    if not (number := number_in(text)):
        raise ValueError("A SIREN has 9 digits. Find it by name with sirene.search.")
    return number[:9]


NumberAsText = BeforeValidator(_as_text)
Siren = Annotated[str, BeforeValidator(_as_siren)]
