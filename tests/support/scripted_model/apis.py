"""The providers' streaming formats, and the names that the coding tool which speaks each has for its tools."""

import json
import shlex
from uuid import uuid4

from tests.support.scripted_model.steps import Call, Mcp, Read, Say, Shell, Write

INPUT_TOKENS, OUTPUT_TOKENS = 100, 10  # of every reply


def halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]]


def new_id(prefix):
    return f"{prefix}_{uuid4().hex}"


class Anthropic:
    """Claude Code's."""

    def call(self, step, request):
        match step:
            case Write(path, content):
                return Call("Write", {"file_path": path, "content": content})
            case Read(path):
                return Call("Read", {"file_path": path})
            case Shell(command):
                return Call("Bash", {"command": command, "description": "Run it"})
            case Mcp(tool, arguments, server):
                return Call(f"mcp__{server}__{tool}", arguments)
        return step

    def events(self, step, request):
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": 0}
        message = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": request["model"]}
        yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
        if isinstance(step, Say):
            block = {"type": "text", "text": ""}
            deltas = [{"type": "text_delta", "text": half} for half in halves(step.text)]
        else:
            block = {"type": "tool_use", "id": new_id("toolu"), "name": step.name, "input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}]
        yield {"type": "content_block_start", "index": 0, "content_block": block}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": 0, "delta": delta}
        yield {"type": "content_block_stop", "index": 0}
        stop = {"stop_reason": "end_turn" if isinstance(step, Say) else "tool_use"}
        yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": OUTPUT_TOKENS}}
        yield {"type": "message_stop"}


class OpenAIResponses:
    """Codex's."""

    def call(self, step, request):
        match step:
            case Write(path, content):
                lines = "".join(f"+{line}\n" for line in content.splitlines())
                return Call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n")
            case Read(path):
                return Call("exec_command", {"cmd": f"cat {shlex.quote(path)}"})
            case Shell(command) if "danger-full-access" in request.text:
                return Call("exec_command", {"cmd": command})
            case Shell(command):
                return Call(
                    "exec_command",
                    {"cmd": command, "sandbox_permissions": "require_escalated", "justification": "It writes."},
                )
            case Mcp(tool, arguments, server):
                return Call(tool, arguments, namespace=f"mcp__{server}")
        return step

    def events(self, step, request):
        response = {"id": new_id("resp")}
        yield {"type": "response.created", "response": response}
        if isinstance(step, Say):
            item = {"type": "message", "id": new_id("msg"), "role": "assistant", "content": []}
            yield {"type": "response.output_item.added", "output_index": 0, "item": item}
            for half in halves(step.text):
                yield {"type": "response.output_text.delta", "item_id": item["id"], "delta": half}
            item = {**item, "content": [{"type": "output_text", "text": step.text}]}
        elif isinstance(step.arguments, str):
            item = {"type": "custom_tool_call", "call_id": new_id("call"), "name": step.name, "input": step.arguments}
        else:
            item = {"type": "function_call", "call_id": new_id("call"), "name": step.name}
            item |= {"arguments": json.dumps(step.arguments), "namespace": step.namespace or None}
        yield {"type": "response.output_item.done", "output_index": 0, "item": item}
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
        usage["total_tokens"] = INPUT_TOKENS + OUTPUT_TOKENS
        yield {"type": "response.completed", "response": {**response, "usage": usage}}


class OpenAIChat:
    """OpenCode's, as the tests set it up."""

    def call(self, step, request):
        match step:
            case Write(path, content):
                return Call("write", {"filePath": path, "content": content})
            case Read(path):
                return Call("read", {"filePath": path})
            case Shell(command):
                return Call("bash", {"command": command, "description": "Run it"})
            case Mcp(tool, arguments, server):
                return Call(f"{server}_{tool}", arguments)
        return step

    def events(self, step, request):
        chunk = {"id": new_id("chatcmpl"), "object": "chat.completion.chunk", "created": 1, "model": request["model"]}
        if isinstance(step, Say):
            deltas = [{"role": "assistant", "content": half} for half in halves(step.text)]
        else:
            function = {"name": step.name, "arguments": json.dumps(step.arguments)}
            call = {"index": 0, "id": new_id("call"), "type": "function", "function": function}
            deltas = [{"role": "assistant", "tool_calls": [call]}]
        for delta in deltas:
            yield {**chunk, "choices": [{"index": 0, "delta": delta}]}
        last = {"index": 0, "delta": {}, "finish_reason": "stop" if isinstance(step, Say) else "tool_calls"}
        yield {**chunk, "choices": [last], "usage": {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}}


class Gemini:
    """Gemini CLI's."""

    def call(self, step, request):
        match step:
            case Write(path, content):
                return Call("write_file", {"file_path": path, "content": content})
            case Read(path):
                return Call("read_file", {"file_path": path})
            case Shell(command):
                return Call("run_shell_command", {"command": command})
            case Mcp(tool, arguments, server):
                return Call(f"mcp_{server}_{tool}", arguments)
        return step

    def events(self, step, request):
        if isinstance(step, Say):
            part = {"text": step.text}
        else:
            part = {"functionCall": {"name": step.name, "args": step.arguments}}
        yield {
            "candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS},
        }


BY_PATH_ENDING = {
    "/messages": Anthropic(),
    "/responses": OpenAIResponses(),
    "/chat/completions": OpenAIChat(),
    "enerateContent": Gemini(),
}
