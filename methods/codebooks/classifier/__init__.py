"""The built-in classifier, which learns the codes from coders and needs no server."""
