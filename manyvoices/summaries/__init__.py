"""Tables of documents, references and summaries, and systems' mean scores over them."""
