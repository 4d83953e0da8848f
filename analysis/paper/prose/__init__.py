"""Drafts a paper's texts from an export. They claim nothing that the export does not show."""
