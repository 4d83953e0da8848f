"""The credits of an export, which only a study's authors can supply."""

from manyvoices.settings_schema import OneOrMore, Settings, WebAddress, setting


class Credits(Settings):
    authors: OneOrMore = setting([], "Authors", max_length=200)
    license: str = setting(
        "", "The data's licence, as the Hugging Face Hub names it", max_length=200
    )
    url: WebAddress = setting("", "Where the data will be published", max_length=1000)
    ethics: str = setting("", "The ethics board's decision", max_length=2000)
