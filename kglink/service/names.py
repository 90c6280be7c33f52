"""Properties and classes as people read them."""

import re
from urllib.parse import unquote

from kglink.core.records import INVERSE_STEP, PATH_STEP
from kglink.linker.matcher import NAME_IN_IRI


def readable(term: str) -> str:
    """`https://schema.org/birthDate` gives `birth date`. A column keeps its name."""
    return "name in IRI" if term == NAME_IN_IRI else " › ".join(map(_step, term.split(PATH_STEP)))


def _step(step: str) -> str:
    if not (iri := re.fullmatch(rf"(\{INVERSE_STEP}?)\w+:(?:\S*[/#:])?([^/#:\s]+)[/#]?", step)):
        return step
    words = re.sub(r"(?<=[a-z])[A-Z](?=[a-z])", lambda capital: " " + capital[0].lower(), unquote(iri[2]))
    return words.replace("_", " ") + " of" * bool(iri[1])
