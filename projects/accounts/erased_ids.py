"""Recognises the id of somebody who was erased, without keeping the id."""

from django.utils.crypto import salted_hmac

from projects.models import Study

# The platform of somebody who has only the name that an imported file gave them.
FROM_FILE = "file"


def id_hash(study: Study, platform: str, outside_id: str) -> str:
    """Keyed with the server's secret, which is not in the database, and different in each study."""
    key = f"manyvoices.erased.{study.salt}"
    return salted_hmac(key, f"{platform}\n{outside_id.casefold()}", algorithm="sha256").hexdigest()
