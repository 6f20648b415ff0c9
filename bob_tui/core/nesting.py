"""JSON that Python can only just read fails later, wherever the stack is a little deeper."""

from typing import Any

MOST_LEVELS = 200


def is_too_deep(value: dict[str, Any]) -> bool:
    level: list[Any] = [value]
    for _ in range(MOST_LEVELS):
        members = (each.values() if isinstance(each, dict) else each for each in level)
        level = [m for group in members for m in group if m and isinstance(m, dict | list)]
        if not level:
            return False
    return True
