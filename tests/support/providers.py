"""How each provider's OpenAI-compatible API differs, for the mock in `chat.py`.

The addresses, headers and errors follow the providers' documentation, their source where it is
open, and users' reports of what they answered. None was recorded from the service itself.
"""

import json
from typing import Any

Response = tuple[int, Any]
# How many tokens each model that thinks spends on that.
THINKING_TOKENS = 3000


def completion(content: Any, ending: str = "stop", tokens: int = 5, **fields: Any) -> Any:
    """It has one choice, whatever `n` is."""
    choice = {"message": {"content": content, **fields}, "finish_reason": ending}
    return {"choices": [choice], "usage": {"prompt_tokens": 30, "completion_tokens": tokens}}


def schema_in(body: Any) -> Any:
    return body.get("response_format", {}).get("json_schema", {})


class Provider:
    """A server that takes everything. Each subclass has one provider's manner."""

    # What the provider tells its users to put after the host, and the paths that it serves.
    address, chat_path, models_path = "", "/v1/chat/completions", "/v1/models"
    wrong_key_status = 401

    def key_in(self, headers: Any, path: str) -> str:
        return str(headers.get("Authorization", "")).removeprefix("Bearer ")

    def error(self, status: int, message: str) -> Any:
        return {"error": {"message": message, "type": "invalid_request_error"}}

    def listed(self, model: str) -> str:
        return model

    def refusal(self, body: Any) -> str:
        """The message of a 400, if it turns this request down."""
        return ""

    def answer(self, content: str, body: Any) -> Any:
        return completion(content)

    @staticmethod
    def has_room(body: Any, field: str = "max_tokens") -> bool:
        return field not in body or body[field] > THINKING_TOKENS


class OpenAI(Provider):
    """A reasoning model. It keeps to a schema only if that is strict."""

    address = "/v1"

    def refusal(self, body: Any) -> str:
        if "max_tokens" in body:
            return (
                "Unsupported parameter: 'max_tokens' is not supported with this model. "
                "Use 'max_completion_tokens' instead."
            )
        if body.get("temperature", 1) != 1:
            return (
                f"Unsupported value: 'temperature' does not support {body['temperature']} with "
                "this model. Only the default (1) value is supported."
            )
        if schema_in(body).get("strict") and '\\"' in json.dumps(schema_in(body)):
            return (
                "Invalid schema for response_format 'answer': \" is not allowed in string "
                "literals for structured outputs (strict=true)."
            )
        return ""

    def answer(self, content: str, body: Any) -> Any:
        has_room = self.has_room(body, "max_completion_tokens")
        reply = (
            completion(content, tokens=THINKING_TOKENS) if has_room else completion("", "length")
        )
        reply["usage"]["completion_tokens_details"] = {"reasoning_tokens": THINKING_TOKENS}
        return reply


class Azure(OpenAI):
    """A deployment named `tiny`, under an API version from before schemas."""

    address = chat_path = "/openai/deployments/tiny/chat/completions?api-version=2024-06-01"
    models_path = "/openai/models?api-version=2024-06-01"

    def key_in(self, headers: Any, path: str) -> str:
        return str(headers.get("api-key", ""))

    def refusal(self, body: Any) -> str:
        if schema_in(body):
            return (
                "response_format value as json_schema is enabled only for api versions "
                "2024-08-01-preview and later"
            )
        return super().refusal(body)


class Anthropic(Provider):
    """Its models are listed by its own API, which takes the key in another header."""

    address, models_path = "/v1/", "/v1/models?limit=1000"

    def key_in(self, headers: Any, path: str) -> str:
        if path == self.chat_path:
            return super().key_in(headers, path)
        return str(headers.get("x-api-key", "")) if "anthropic-version" in headers else ""

    def refusal(self, body: Any) -> str:
        if "temperature" in body:
            return "`temperature` is deprecated for this model."
        if "response_format" not in body:
            return ""
        if body["response_format"]["type"] != "json_schema":
            return "response_format.type: Input should be 'json_schema'"
        if not schema_in(body).get("strict"):
            return "response_format.json_schema.strict: Field required"
        if '"maxItems"' in json.dumps(schema_in(body)):
            return "For 'array' type, property 'maxItems' is not supported"
        return ""


class Gemini(Provider):
    """It thinks out of sight, and counts that only in the total."""

    address, wrong_key_status = "/v1beta/openai/", 400
    chat_path, models_path = f"{address}chat/completions", f"{address}models"

    def error(self, status: int, message: str) -> Any:
        if message.startswith("Wrong key"):
            message = "API key not valid. Please pass a valid API key."
        return [{"error": {"code": status, "message": message, "status": "INVALID_ARGUMENT"}}]

    def listed(self, model: str) -> str:
        return f"models/{model}"

    def answer(self, content: str, body: Any) -> Any:
        reply = completion(content) if self.has_room(body) else completion(content[:4], "length")
        reply["usage"]["total_tokens"] = 35 + min(THINKING_TOKENS, body.get("max_tokens", 10**6))
        return reply


class Vllm(Provider):
    """It has a short context and no reasoning parser, so the thinking is in the content."""

    def error(self, status: int, message: str) -> Any:
        return {"object": "error", "message": message, "type": "BadRequestError", "code": status}

    def refusal(self, body: Any) -> str:
        if (limit := body.get("max_tokens", 0)) <= 8192 - 30:
            return ""
        return (
            f"'max_tokens' or 'max_completion_tokens' is too large: {limit}. This model's maximum "
            f"context length is 8192 tokens and your request has 30 input tokens ({limit} > 8162)."
        )

    def answer(self, content: str, body: Any) -> Any:
        thinking = '<think>\nIs it {"answers": ["milk"]}?'
        if self.has_room(body):
            return completion(f"{thinking}\n</think>\n\n{content}")
        return completion(thinking, "length")


class Ollama(Provider):
    field = "reasoning"

    def answer(self, content: str, body: Any) -> Any:
        said = (content, "stop") if self.has_room(body) else ("", "length")
        return completion(*said, **{self.field: "Let me see."})


class LlamaCpp(Ollama):
    field = "reasoning_content"


class Mistral(Provider):
    """Its content comes in parts."""

    def answer(self, content: str, body: Any) -> Any:
        thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Let me see."}]}
        return completion(
            [thinking, *({"type": "text", "text": x} for x in (content[:3], content[3:]))]
        )
