"""Encrypts outside services' secrets, with a key that is not in the database."""

import base64

from cryptography.fernet import Fernet
from django.utils.crypto import salted_hmac


def cipher(service: str) -> Fernet:
    key = salted_hmac(f"manyvoices.{service}", "token", algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))
