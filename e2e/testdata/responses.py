"""Drives /v1/responses with OpenAI's library, which checks every answer against its types, and prints what it got."""
import sys

import openai

client = openai.OpenAI(base_url=sys.argv[1] + "/v1", api_key="none", max_retries=0, _strict_response_validation=True)
schema = {"type": "object", "properties": {"path": {"type": "string"}}}
tools = [{"type": "function", "name": "read_file", "parameters": schema, "strict": False}]


def respond(step, **request):
    if step % 2 == 0:
        return client.responses.create(model="any", tools=tools, **request)
    with client.responses.stream(model="any", tools=tools, **request) as stream:
        return stream.get_final_response()


def result(response):
    return {"type": "function_call_output", "call_id": response.output[-1].call_id, "output": "word " * 300}


history = [{"role": "user", "content": "Resend."}]
for step in range(14):
    response = respond(step, input=history, store=False)
    history += [*response.output, result(response)]
print("resent", response.output[-1].arguments)

compacted = client.responses.compact(model="any", input=history)
response = respond(0, input=compacted.output, store=False)
print("compacted", compacted.output[-1].type, response.status)

response = respond(0, input="Refer.")
for step in range(1, 15):
    response = respond(step, input=[result(response)], previous_response_id=response.id)
print("referred", response.output[-1].arguments)

try:
    client.responses.create(model="any", input="Go.", previous_response_id="resp_gone")
except openai.BadRequestError as error:
    print(error.code)
