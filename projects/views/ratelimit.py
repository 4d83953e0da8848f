"""Rate limits for annotators, set so high that only a runaway script reaches them.

Each web process counts by itself, in memory, so that a request costs no query.
"""

import math
import threading
import time
from collections.abc import Hashable

from django.http import HttpRequest, HttpResponse, JsonResponse

from projects.views.access import client_address


class TokenBucket:
    """Lets each key have `burst` requests at once, and earn them back at `per_second`."""

    MOST_KEYS = 100_000

    def __init__(self, burst: int, per_second: float) -> None:
        self.burst, self.per_second = burst, per_second
        # The time at which each key's bucket is full again, with the least recently used first.
        self._full_at: dict[Hashable, float] = {}
        self._lock = threading.Lock()

    def wait(self, key: Hashable) -> int:
        """Counts a request and returns 0, or else the seconds until one will be let through."""
        with self._lock:
            now, cost = time.monotonic(), 1 / self.per_second
            owed = max(self._full_at.pop(key, now) - now, 0)
            seconds = math.ceil(max(owed - (self.burst - 1) * cost, 0))
            self._full_at[key] = now + owed + (0 if seconds else cost)
            if len(self._full_at) > self.MOST_KEYS:
                self._full_at = dict(list(self._full_at.items())[self.MOST_KEYS // 2 :])
        return seconds


# For each person at a stage: answers, skips, drafts and all else that their page sends.
ANSWERS = TokenBucket(10_000, 10)
# For each person whom the link knows by their cookie.
RETURNS = TokenBucket(300, 1)
# For each link and address. A classroom shares one, and so does a launch behind a proxy.
ARRIVALS = TokenBucket(5_000, 10)


def join_wait(request: HttpRequest, token: str, browser: str) -> int:
    if browser:
        return RETURNS.wait((token, browser))
    return ARRIVALS.wait((token, client_address(request)))


def reload_in(seconds: int, page: HttpResponse) -> HttpResponse:
    page["Retry-After"] = page["Refresh"] = seconds
    return page


def too_many_requests(seconds: int) -> HttpResponse:
    errors = ["Too many requests. Nothing was saved, so wait and send it again."]
    return JsonResponse({"errors": errors}, status=429, headers={"Retry-After": str(seconds)})
