"""Finds a syntax error in a file's text, for the languages that Python's library can parse."""

import json
import tomllib
import warnings
from pathlib import PurePath

_MOST_CHARS = 200_000  # parsing holds the interpreter's lock


def syntax_error(path: str, text: str) -> str:
    """The first one, with its line, or an empty string. Nothing is run."""
    if len(text) > _MOST_CHARS:
        return ""
    text = text.removeprefix("\ufeff")
    try:
        match PurePath(path).suffix:
            case ".py":
                with warnings.catch_warnings(action="ignore"):  # about escapes such as \d
                    compile(text, path, "exec", dont_inherit=True)
            case ".json":
                json.loads(text)
            case ".toml":
                tomllib.loads(text)
    except (SyntaxError, json.JSONDecodeError) as error:
        return f"{error.msg} (line {error.lineno})"
    except tomllib.TOMLDecodeError as error:
        return str(error)
    except (ValueError, RecursionError, MemoryError):
        pass  # not UTF-8, or too deep to tell
    return ""
