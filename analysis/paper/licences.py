"""Turns a licence's name into one of the ids that the Hugging Face Hub accepts in a card."""

import re

from manyvoices.records import JSON

# From https://huggingface.co/docs/hub/repositories-licenses, without the licences of models.
_IDS = """afl-3.0 agpl-3.0 apache-2.0 artistic-2.0 bsd bsd-2-clause bsd-3-clause bsd-3-clause-clear
    bsl-1.0 c-uda cc cc0-1.0 cc-by-2.0 cc-by-2.5 cc-by-3.0 cc-by-4.0 cc-by-nc-2.0 cc-by-nc-3.0
    cc-by-nc-4.0 cc-by-nc-nd-3.0 cc-by-nc-nd-4.0 cc-by-nc-sa-2.0 cc-by-nc-sa-3.0 cc-by-nc-sa-4.0
    cc-by-nd-4.0 cc-by-sa-3.0 cc-by-sa-4.0 cdla-permissive-1.0 cdla-permissive-2.0 cdla-sharing-1.0
    ecl-2.0 epl-1.0 epl-2.0 etalab-2.0 eupl-1.1 gfdl gpl gpl-2.0 gpl-3.0 isc lgpl lgpl-2.1 lgpl-3.0
    lgpl-lr lppl-1.3c mit mpl-2.0 ms-pl ncsa odbl odc-by ofl-1.1 openrail openrail++ osl-3.0 pddl
    postgresql unknown unlicense wtfpl zlib"""
# CC0 has only one version, and the Hub lists the other three without a version number.
_OTHER_NAMES = {"cc0": "cc0-1.0", "odbl-1.0": "odbl", "odc-by-1.0": "odc-by", "pddl-1.0": "pddl"}


def hub_id(name: str) -> str | None:
    """Accepts the usual spellings too, such as "CC BY 4.0". It never guesses a version."""
    spelt = _hyphenated(name)
    return spelt if spelt in _IDS.split() else _OTHER_NAMES.get(spelt)


def card_fields(name: str) -> JSON:
    if known := hub_id(name.strip() or "unknown"):
        return {"license": known}
    return {"license": "other", "license_name": _hyphenated(name.replace("+", " ")) or "other"}


def _hyphenated(name: str) -> str:
    words = re.findall(r"[a-z0-9+]+(?:\.[0-9a-z]+)*", name.lower())
    return "-".join(x for x in words if x not in ("license", "licence"))
