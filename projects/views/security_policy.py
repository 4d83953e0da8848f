"""The content security policies: nothing inline, and nothing from elsewhere."""

_POLICY = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'"
NEVER_FRAMED = f"{_POLICY}; frame-ancestors 'none'"
FRAMED_BY_SELF = f"{_POLICY}; frame-ancestors 'self'"
FRAMED_ANYWHERE = _POLICY
