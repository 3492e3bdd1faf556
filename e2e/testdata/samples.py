"""Print, as JSON, a sample of every type that OpenAI's and Anthropic's libraries have for a request or an answer.

Every sample has all the fields of its type, and one that no library has yet. Each variant of a union is in some sample.
"""

import collections.abc
import json
import types
import typing

import anthropic.types.beta as anthropic_types
import openai.types.beta as openai_beta
import openai.types.chat as chat
import openai.types.responses as responses
import pydantic
import typing_extensions as extensions
from anthropic.types.beta import message_create_params
from openai.types.chat import completion_create_params
from openai.types.responses import response_create_params

NEW_FIELD = {"field_of_the_future": {"kept": [1, "<&>"]}}
IDS = ("id", "call_id", "tool_use_id", "tool_call_id")
WRAPPERS = (extensions.Required, extensions.NotRequired, extensions.Annotated)
LISTS = (list, collections.abc.Iterable, collections.abc.Sequence)
SIMPLE = {int: 7, float: 0.5, bool: True}


def fields(kind: type) -> dict[str, object]:
    if issubclass(kind, pydantic.BaseModel):
        kind.model_rebuild()
        return {field.alias or name: field.annotation for name, field in kind.model_fields.items()}
    return extensions.get_type_hints(kind)


def samples(kind: object, name: str = "", within: tuple[type, ...] = ()) -> list[object]:
    """Return values of a type for the field of that name. A type that is within itself has none."""
    origin, arguments = extensions.get_origin(kind), extensions.get_args(kind)
    if isinstance(kind, extensions.TypeAliasType):
        return [] if kind in within else samples(kind.__value__, name, (*within, kind))
    if origin in WRAPPERS:
        return samples(arguments[0], name, within)
    if origin in (typing.Literal, extensions.Literal):
        return list(arguments) if name in ("type", "role") else [arguments[0]]
    if origin in (typing.Union, types.UnionType):
        return [value for variant in arguments for value in samples(variant, name, within)]
    if origin in LISTS or getattr(origin, "__name__", "") == "SequenceNotStr":
        return [[value] for value in samples(arguments[0], name, within)]
    if extensions.is_typeddict(kind) or isinstance(kind, type) and issubclass(kind, pydantic.BaseModel):
        return [] if kind in within else objects(kind, (*within, kind))
    if origin is dict or kind is object:
        return [{"type": "object"}]
    if kind is str:
        return ["call_1" if name in IDS else '{"a":1}' if name == "arguments" else "some_" + name]
    return [SIMPLE[kind]] if kind in SIMPLE else []


def objects(kind: type, within: tuple[type, ...]) -> list[object]:
    values = {name: samples(field, name, within) for name, field in fields(kind).items()}
    values = {name: found for name, found in values.items() if found}
    count = max(map(len, values.values()), default=1)
    return [{name: found[i % len(found)] for name, found in values.items()} | NEW_FIELD for i in range(count)]


def members(kind: type, without: str) -> list[object]:
    """Return objects of one member each, for all those of a request."""
    wanted = {name: field for name, field in fields(kind).items() if name != without}
    return [{name: value} for name, field in wanted.items() for value in samples(field, name)] + [NEW_FIELD]


print(json.dumps({
    "completions": {
        "members": members(completion_create_params.CompletionCreateParamsBase, "messages"),
        "given": samples(chat.ChatCompletionMessageParam),
        "answered": samples(chat.ChatCompletion),
    },
    "responses": {
        "members": members(response_create_params.ResponseCreateParamsBase, "input"),
        "given": samples(responses.ResponseInputItemParam) + samples(openai_beta.BetaResponseInputItemParam),
        "answered": samples(responses.ResponseOutputItem),
        "events": samples(responses.ResponseStreamEvent),
    },
    "messages": {
        "members": members(message_create_params.MessageCreateParamsBase, "messages"),
        "given": samples(anthropic_types.BetaContentBlockParam),
        "answered": samples(anthropic_types.BetaContentBlock),
    },
}))
