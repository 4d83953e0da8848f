"""Says which settings a run's requests really had."""

from annotation.models import Run

_FORMATS = {"json_object": "Any JSON object", "text": "Not constrained"}
_SIGNED = ("temperature", "max_tokens", "response_format", "strict", "bounds", "instructions_as")


def signature_of(run: Run) -> str:
    """The settings in one line. A setting that was left out is `none`."""
    sent = {name: run.settings[name] for name in _SIGNED if name in run.settings}
    parts = {"model": run.model, "samples": run.round.per_item, "protocol": run.protocol.version}
    shown = {name: f"{x:g}" if type(x) is float else str(x).lower() for name, x in sent.items()}
    return "|".join(f"{name}:{value}" for name, value in (parts | shown).items())


def temperature_warning(run: Run) -> str:
    if not run.server or run.settings.get("temperature", 0) is not None:
        return ""
    return f"{run.model} takes no temperature, so none was sent. It samples at its own."


def settings_in_words(run: Run) -> dict[str, str]:
    sent = run.settings
    temperature, limit = sent.get("temperature"), sent.get("max_tokens")
    words = {
        "Temperature": "None sent: the model refuses one"
        if temperature is None
        else f"{temperature:g}",
        "Longest reply": "The server's own limit" if limit is None else f"{limit:,} tokens",
    }
    if "response_format" in sent:  # It is known once a request has reached the model.
        schema = "A strict schema" if sent["strict"] else "A schema, not strict"
        schema += "" if sent["bounds"] else ", without its bounds"
        words["Form of a reply"] = _FORMATS.get(sent["response_format"], schema)
    if sent.get("instructions_as") == "user":
        words["Instructions"] = "In the user's message: the model refuses a system message"
    return words
