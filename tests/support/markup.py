"""Removes a template's layout from its HTML, so that tests do not depend on where lines break."""

import re

BLOCK = "dd|details|div|d[lt]|form|h[1-4]|li|[ou]l|option|p|section|select|t[dhr]|table|tbody|thead"
# A line break in a user's text has no indentation after it, so it stays.
LAYOUT = re.compile(r"\s*\n +\s*|(?<=>)\s*\n\s*|\s*\n\s*(?=<)")
# These are the places inside a tag's edge or beside a block, where a browser shows no space.
BEFORE_UNSEEN = re.compile(rf"(<\w[^<>]*>|</(?:{BLOCK})>)\0")
AFTER_UNSEEN = re.compile(rf"\0(</|<(?:{BLOCK})\b|>)")


def unindented(html):
    html = re.sub("\0+", "\0", LAYOUT.sub("\0", html))
    return AFTER_UNSEEN.sub(r"\1", BEFORE_UNSEEN.sub(r"\1", html)).replace("\0", " ")
