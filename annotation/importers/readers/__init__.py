"""Parsers for tables of judgements and other tools' exports. They import no Django."""
