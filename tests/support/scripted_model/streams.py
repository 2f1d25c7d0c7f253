"""A `Reply` as each API streams it, with every field that its maker's client reads: (the events, the last ones)."""

import json

from tests.support.scripted_model.apis import halves, new_id
from tests.support.scripted_model.steps import Call, Say, Think


def _json(call):
    return call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)


def _calls(reply):
    return any(isinstance(part, Call) for part in reply.parts)


def anthropic(reply, model):
    usage = {"input_tokens": reply.tokens_in, "cache_read_input_tokens": reply.cached, "output_tokens": 1}
    message = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": model, "content": []}
    events = [{"type": "message_start", "message": {**message, "usage": usage}}]
    for index, part in enumerate(reply.parts):
        match part:
            case Say(text):
                block, deltas = {"type": "text", "text": ""}, [{"type": "text_delta", "text": h} for h in halves(text)]
            case Think(text):
                block = {"type": "thinking", "thinking": "", "signature": ""}
                deltas = [
                    {"type": "thinking_delta", "thinking": text},
                    {"type": "signature_delta", "signature": "c2ln"},
                ]
            case Call(name):
                block = {"type": "tool_use", "id": new_id("toolu"), "name": name, "input": {}}
                deltas = [{"type": "input_json_delta", "partial_json": half} for half in halves(_json(part))]
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    stop = {"length": "max_tokens", "refusal": "refusal"}.get(reply.end, "tool_use" if _calls(reply) else "end_turn")
    last = {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": reply.tokens_out}}
    return events, [last, {"type": "message_stop"}]


def responses(reply, model):
    response = {"id": new_id("resp"), "object": "response", "created_at": 1, "model": model, "output": []}
    events, output = [{"type": "response.created", "response": {**response, "status": "in_progress"}}], []
    for index, part in enumerate(reply.parts):
        match part:
            case Say(text):
                item = {"type": "message", "id": new_id("msg"), "role": "assistant", "content": []}
                deltas = [("output_text", {"delta": half, "content_index": 0, "logprobs": []}) for half in halves(text)]
                whole = {"content": [{"type": "output_text", "text": text, "annotations": []}]}
            case Think(text):
                item = {"type": "reasoning", "id": new_id("rs"), "summary": []}
                deltas = [("reasoning_summary_text", {"delta": text, "summary_index": 0})]
                whole = {"summary": [{"type": "summary_text", "text": text}], "encrypted_content": "c2ln"}
            case Call(name):
                item = {"type": "function_call", "id": new_id("fc"), "call_id": new_id("call"), "name": name}
                item, whole = {**item, "arguments": ""}, {"arguments": _json(part)}
                deltas = [("function_call_arguments", {"delta": half}) for half in halves(_json(part))]
        at = {"output_index": index}
        events.append({"type": "response.output_item.added", **at, "item": item})
        events += [{"type": f"response.{kind}.delta", **at, "item_id": item["id"], **delta} for kind, delta in deltas]
        output.append(item | whole)
        events.append({"type": "response.output_item.done", **at, "item": output[-1]})
    sent = reply.tokens_in + reply.cached
    usage = {"input_tokens": sent, "output_tokens": reply.tokens_out, "total_tokens": sent + reply.tokens_out}
    usage |= {"input_tokens_details": {"cached_tokens": reply.cached}, "output_tokens_details": {"reasoning_tokens": 0}}
    reason = {"length": "max_output_tokens", "refusal": "content_filter"}.get(reply.end)
    status = "incomplete" if reason else "completed"
    response |= {
        "status": status,
        "output": output,
        "usage": usage,
        "incomplete_details": reason and {"reason": reason},
    }
    events.append({"type": f"response.{status}", "response": response})
    events = [{**event, "sequence_number": number} for number, event in enumerate(events)]
    return events[:-1], events[-1:]


def chat(reply, model):
    chunk, deltas = {"id": new_id("chatcmpl"), "object": "chat.completion.chunk", "created": 1, "model": model}, []
    for index, part in enumerate(reply.parts):
        match part:
            case Say(text):
                deltas += [{"role": "assistant", "content": half} for half in halves(text)]
            case Think(text):
                deltas.append({"role": "assistant", "reasoning_content": text})
            case Call(name):
                function = {"name": name, "arguments": _json(part)}
                call = {"index": index, "id": new_id("call"), "type": "function", "function": function}
                deltas.append({"role": "assistant", "tool_calls": [call]})
    stop = {"length": "length", "refusal": "content_filter"}.get(reply.end, "tool_calls" if _calls(reply) else "stop")
    sent = reply.tokens_in + reply.cached
    usage = {"prompt_tokens": sent, "completion_tokens": reply.tokens_out, "total_tokens": sent + reply.tokens_out}
    usage["prompt_tokens_details"] = {"cached_tokens": reply.cached}
    last = {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": stop}]}
    events = [{**chunk, "choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    return events, [last, {**chunk, "choices": [], "usage": usage}]


BY_PATH = {"/v1/messages": anthropic, "/v1/responses": responses, "/v1/chat/completions": chat}
