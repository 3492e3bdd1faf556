"""Drives the proxy with the official libraries, and prints what each got."""
import sys

import anthropic
import openai

schema = {"type": "object", "properties": {"path": {"type": "string"}}}

client = openai.OpenAI(base_url=sys.argv[1] + "/v1", api_key="none")
tools = [{"type": "function", "function": {"name": "read_file", "parameters": schema}}]
messages = [{"role": "user", "content": "Go."}]
for step in range(14):
    request = {"model": client.models.list().data[0].id, "messages": messages, "tools": tools}
    if step % 2:
        with client.chat.completions.stream(**request) as stream:
            reply = stream.get_final_completion().choices[0].message
    else:
        reply = client.chat.completions.create(**request).choices[0].message
    messages += [reply, {"role": "tool", "tool_call_id": reply.tool_calls[0].id, "content": "word " * 300}]
print("openai", reply.tool_calls[0].function.arguments)
try:
    client.chat.completions.create(model="any", messages=[{"role": "system", "content": "word " * 9000}, {"role": "user", "content": "Go."}])
except openai.BadRequestError as error:
    print(error.code)

client = anthropic.Anthropic(base_url=sys.argv[1], api_key="none")
messages = [{"role": "user", "content": "Go on."}]
for step in range(14):
    request = {"model": "any", "max_tokens": 200, "messages": messages, "tools": [{"name": "read_file", "input_schema": schema}]}
    if step % 2:
        with client.messages.stream(**request) as stream:
            reply = stream.get_final_message()
    else:
        reply = client.messages.create(**request)
    result = {"type": "tool_result", "tool_use_id": reply.content[-1].id, "content": "word " * 300}
    messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": [result]}]
print("anthropic", reply.stop_reason, reply.content[-1].input)
