"""Sizes past which BOB refuses or cuts."""

MB = 1024 * 1024

PROMPT_BYTES = 2 * MB
EDITED_FILE_BYTES = 10 * MB
STREAM_EVENT_BYTES = 16 * MB
SAVED_OUTPUT_BYTES = 50 * MB
TOOL_RESULT_CHARS = 50_000
MENTIONED_FILE_BYTES, MENTIONED_BYTES, MENTIONED_ENTRIES = 100 * 1024, 500 * 1024, 50

ASSUMED_CONTEXT_WINDOW = 128_000
CHARS_PER_TOKEN = 4

PROMPT_TOO_LARGE = "The prompt is over the limit of 2 MB. Save it as a file and ask BOB to read it."


def prompt_fits(text: str) -> bool:
    return len(text.encode(errors="replace")) <= PROMPT_BYTES


def tool_result_chars(context_window: int) -> int:
    return min(TOOL_RESULT_CHARS, context_window // 4 * CHARS_PER_TOKEN)
