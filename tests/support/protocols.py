"""The scripted model's other two protocols: their events, and the histories that they refuse."""

import json
import re

SIGNATURE = "signed-by-the-server"


class Responses:
    @staticmethod
    def events(reasoning, items, finish="stop"):
        done = []
        if reasoning:
            yield {"type": "response.reasoning_summary_text.delta", "delta": reasoning}
            done.append({"type": "reasoning", "id": "rs_1", "encrypted_content": SIGNATURE})
        for item in items:
            if isinstance(item, str):
                yield {"type": "response.output_text.delta", "delta": item}
                content = [{"type": "output_text", "text": item}]
                done.append({"type": "message", "role": "assistant", "content": content})
            elif isinstance(item, dict):
                done.append({"type": "function_call", "call_id": item["id"], **item["function"]})
            else:
                yield item
        for index, item in enumerate(done):
            yield {"type": "response.output_item.done", "output_index": index, "item": item}
        usage = {"input_tokens": 1200, "output_tokens": 30}
        reason = {"length": "max_output_tokens", "content_filter": finish}.get(finish)
        response = {"usage": usage, "incomplete_details": reason and {"reason": reason}}
        yield {"type": f"response.{'incomplete' if reason else 'completed'}", "response": response}

    @staticmethod
    def fault(body):
        unanswered, kinds = [], [item.get("type", "message") for item in body["input"]]
        for item, kind in zip(body["input"], kinds, strict=True):
            if kind == "function_call":
                json.loads(item["arguments"])
                unanswered.append(item["call_id"])
            elif kind == "function_call_output":
                if not unanswered or unanswered.pop(0) != item["call_id"]:
                    return "No tool call found for function call output"
            elif kind == "reasoning" and item.get("encrypted_content") != SIGNATURE:
                return "foreign reasoning"
            elif kind not in ("message", "reasoning"):
                return f"unknown item {kind}"
        return "No tool output found" if unanswered else None


class Messages:
    @staticmethod
    def events(reasoning, items, finish="stop"):
        def block(start, *deltas):
            index = len(opened)
            opened.append(index)
            yield {"type": "content_block_start", "index": index, "content_block": start}
            for delta in deltas:
                yield {"type": "content_block_delta", "index": index, "delta": delta}

        opened = []
        yield {"type": "message_start", "message": {"usage": {"input_tokens": 1200}}}
        if reasoning:
            yield from block(
                {"type": "thinking"}, {"thinking": reasoning}, {"signature": SIGNATURE}
            )
        for item in items:
            if isinstance(item, str):
                yield from block({"type": "text", "text": ""}, {"text": item})
            elif isinstance(item, dict):
                start = {"type": "tool_use", "id": item["id"], "name": item["function"]["name"]}
                yield from block(start, {"partial_json": item["function"]["arguments"]})
            else:
                yield item
        reason = {"length": "max_tokens", "content_filter": "refusal"}.get(finish, "end_turn")
        delta, usage = {"stop_reason": reason}, {"output_tokens": 30}
        yield {"type": "message_delta", "delta": delta, "usage": usage}
        yield {"type": "message_stop"}

    @staticmethod
    def fault(body):
        unanswered, used = [], set()
        roles = [message["role"] for message in body["messages"]]
        if roles != ["user", "assistant"] * (len(roles) // 2) + ["user"]:
            return "roles must alternate"
        if json.dumps(body).count('"cache_control"') > 4 or not body["max_tokens"]:
            return "too many marks, or no limit"
        for message in body["messages"]:
            first = [block.get("tool_use_id") for block in message["content"][: len(unanswered)]]
            if first != unanswered:
                return "ids were found without tool_result blocks"
            unanswered = [b["id"] for b in message["content"] if b["type"] == "tool_use"]
            if used & set(unanswered) or not all(re.fullmatch(r"[\w-]+", i) for i in unanswered):
                return "bad or repeated ids"
            used |= set(unanswered)
            for block in message["content"]:
                if block["type"] == "text" and not block["text"].strip():
                    return "text content blocks must be non-empty"
                if block["type"] == "thinking" and block["signature"] != SIGNATURE:
                    return "foreign thinking"
                if block["type"] not in ("text", "thinking", "tool_use", "tool_result"):
                    return None if block["type"] == "redacted_thinking" else "unknown block"
        return None


PROTOCOLS = {"responses": Responses, "messages": Messages}
