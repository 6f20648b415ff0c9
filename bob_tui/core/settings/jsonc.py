"""JSON as editors keep it, with comments and trailing commas."""

import json
from typing import Any

from bob_tui.core.errors import UsageError


def parse_jsonc(data: bytes, *, allow_duplicates: bool = False) -> Any:
    """An error's message is a clause about "it", for the caller to put after the file's name."""
    try:
        if not (text := data.decode("utf-8-sig")).strip():
            return {}
        import json5

        # json5 leaves an escaped emoji as two surrogates, which json joins.
        return json.loads(json.dumps(json5.loads(text, allow_duplicate_keys=allow_duplicates)))
    except UnicodeDecodeError:
        raise UsageError("it is not UTF-8; save it again as UTF-8") from None
    except RecursionError:
        raise UsageError("it is nested too deeply; correct it") from None
    except ValueError as error:
        place = str(error).replace("<string>:", "line ").rstrip(".")
        raise UsageError(f"it is not valid JSON ({place}); correct that place") from None
