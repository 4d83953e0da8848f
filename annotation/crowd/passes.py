"""The pass that a link hands to a browser, and that the browser sends with every request.

Opening a link stores nothing, so that previews and bots leave no trace. What the address said
travels in the pass until the page's first request, which turns it into a `Visit`.
"""

import hashlib
import secrets
from dataclasses import dataclass
from functools import cached_property, lru_cache

from django.core.signing import BadSignature, Signer, b64_decode, b64_encode

_BROWSER_SIGNER = "manyvoices.browser"


@dataclass(frozen=True)
class Pass:
    """Who a browser says it is. Without a platform's id, only `browser` is set."""

    # A random id from the browser's cookie. See `new_browser_id`.
    browser: str
    platform: str = ""
    outside_id: str = ""
    outside_study: str = ""
    session: str = ""
    # The platform signed the address.
    verified: bool = False

    @cached_property
    def key(self) -> str:
        """Identifies the `Visit`. It includes the browser's id, so it reveals no platform's id."""
        return hashlib.sha256(self._text.encode()).hexdigest()[:32]

    def signed(self, link_token: str) -> str:
        return Signer(salt=link_token).sign(self._text)

    @property
    def _text(self) -> str:
        if not self.outside_id:
            return self.browser
        ids = [self.platform, self.outside_id, self.outside_study, self.session]
        lines = "\n".join([*ids, "verified" if self.verified else ""])
        return f"{self.browser}:{b64_encode(lines.encode()).decode()}"


@lru_cache(maxsize=10_000)
def read_pass(link_token: str, signed: str) -> Pass | None:
    """Returns None unless this link issued the pass."""
    try:
        browser, _, ids = Signer(salt=link_token).unsign(signed).partition(":")
    except BadSignature:
        return None
    if not ids:
        return Pass(browser)
    platform, outside_id, study, session, verified = b64_decode(ids.encode()).decode().split("\n")
    return Pass(browser, platform, outside_id, study, session, bool(verified))


def new_browser_id(previous: str = "") -> str:
    """Returns a random `DEVICE.PERSON`. The next person at a shared computer keeps `DEVICE`."""
    return f"{device_of(previous) or secrets.token_hex(8)}.{secrets.token_hex(8)}"


def device_of(browser: str) -> str:
    return browser.partition(".")[0]


def sign_browser_id(browser: str) -> str:
    return Signer(salt=_BROWSER_SIGNER).sign(browser)


def read_browser_id(signed: str) -> str:
    """Returns an empty string unless this server issued the id."""
    try:
        return Signer(salt=_BROWSER_SIGNER).unsign(signed)
    except BadSignature:
        return ""
