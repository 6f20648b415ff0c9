"""Names and values as people type them, and the words for what is wrong with them."""

import difflib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic.alias_generators import to_camel

from bob_tui.core.errors import UsageError
from bob_tui.core.forms import CONNECTIONS, PROFILES, PROMPTS, REVIEWERS, Path
from bob_tui.core.settings.model import BacklogConnection, Profile, Settings
from bob_tui.core.settings.ui import fold

Location = Sequence[str | int]

ENTRY_NOUNS: dict[Path, str] = {
    PROFILES: "profile",
    PROMPTS: "prompt",
    REVIEWERS: "reviewer",
    CONNECTIONS: "connection",
}
_MISPLACED_KEYS: dict[type[BaseModel], tuple[str, ...]] = {
    Profile: ("apikey",),
    BacklogConnection: ("apikey", "token", "pat"),
}


class Spelling:
    """Turns any case or separator in a name or a choice into the model's own spelling."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.warnings: list[str] = []
        self.slips: dict[Location, str] = {}
        """Unknown names, by the setting that each may have been meant for."""

    def even_out(self, value: Any, kind: Any = Settings, at: Location = ()) -> Any:
        if isinstance(value, str):
            return as_choice(value, kind) if get_origin(kind) is Literal else value.strip()
        if value is True and kind in (int, float, int | None, float | None):
            return "true"  # refused as text; as 1, it would have chats deleted after a day
        if get_origin(kind) is list and isinstance(value, list):
            return [self.even_out(v, get_args(kind)[0], (*at, i)) for i, v in enumerate(value)]
        if (model := as_model(kind)) and isinstance(value, dict):
            return self._table(value, model, at)
        return value

    def _table(self, table: dict[str, Any], model: type[BaseModel], at: Location) -> dict[str, Any]:
        result: dict[str, Any] = {}
        for written, value in table.items():
            name = field_named(model, written)
            if name is None:
                self._ignore(written, model, at)
            elif name in result:
                raise UsageError(f"{self.source} sets {dotted((*at, name))} twice; remove one.")
            else:
                kind = model.model_fields[name].annotation
                result[name] = self.even_out(value, kind, (*at, name))
        return result

    def _ignore(self, written: str, model: type[BaseModel], at: Location) -> None:
        name = f"{dotted(at)}.{written}" if at else written
        if fold(written) in _MISPLACED_KEYS.get(model, ()):
            self.warnings.append(
                f"Ignored {name} in {self.source}: keys do not belong there. Remove it, and store "
                f"it with {'/key' if model is Profile else '/settings'} or bob secret set."
            )
            return
        self.slips[(*at, nearest(written, model.model_fields))] = written
        self.warnings.append(f"Ignored {name} in {self.source}: {_why_unknown(written, model)}")


def as_model(kind: Any) -> type[BaseModel] | None:
    return kind if isinstance(kind, type) and issubclass(kind, BaseModel) else None


def as_choice(text: str, kind: Any) -> str:
    return next((choice for choice in get_args(kind) if fold(choice) == fold(text)), text)


def field_named(model: type[BaseModel], written: str) -> str | None:
    wanted = fold(written)
    return next((name for name in model.model_fields if fold(name) == wanted), None)


def all_settings(model: type[BaseModel] = Settings) -> Iterator[tuple[str, ...]]:
    """The field names down to each setting. A list of tables counts as one."""
    for name, info in model.model_fields.items():
        if section := as_model(info.annotation):
            yield from ((name, *inner) for inner in all_settings(section))
        else:
            yield (name,)


def nearest(written: str, names: Iterable[str], likeness: float = 0.7) -> str:
    """The name that may have been meant, or an empty string."""
    known = {fold(name): name for name in names}
    near = difflib.get_close_matches(fold(written), known, n=1, cutoff=likeness)
    return known[near[0]] if near else ""


def _why_unknown(written: str, model: type[BaseModel]) -> str:
    """A right name in the wrong table is a likelier slip than a wrong name."""
    if model is Settings and fold(written) == "bob":
        return 'unknown setting. Leave out the "bob." that VS Code puts before each name.'
    last = fold(written.rpartition(".")[2])
    match [path for path in all_settings() if fold(path[-1]) == last and path[0] != "azure"]:
        case [(name,)] if model is not Settings and not nearest(written, model.model_fields, 0.9):
            return f"unknown setting. Move {to_camel(name)} above the first [table] of the file."
        case [(_, _) as path] if not nearest(written, model.model_fields, 0.9):
            return f"unknown setting. Did you mean {to_camel(path[1])} in [{to_camel(path[0])}]?"
    meant = nearest(written, model.model_fields)
    return "unknown setting." + (meant and f" Did you mean {to_camel(meant)}?")


def dotted(location: Location) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{to_camel(part)}" for part in location)
    return "".join(parts).lstrip(".")


def explain(error: ValidationError, at: Location = ()) -> str:
    return explain_fault(error.errors()[0], at)


def explain_fault(fault: Mapping[str, Any], at: Location = ()) -> str:
    """Without its value, which may be a key in the wrong place."""
    location: tuple[Any, ...] = (*at, *fault["loc"])
    if fault["type"] == "missing":
        problem = "is missing; add it"
    elif fault["type"] == "list_type" and (noun := ENTRY_NOUNS.get(location)):
        problem = f"should be a list; start each {noun} with [[{dotted(location)}]]"
    elif fault["type"] == "list_type":
        problem = 'should be a list, such as ["one", "two"]'
    elif fault["type"] == "model_type":
        problem = "should be a table of settings"
    elif fault["type"] == "dict_type":
        problem = "should be a table of names and values"
    elif fault["type"] == "string_too_short":
        problem = "cannot be empty"
    elif fault["type"] in ("bool_type", "bool_parsing"):
        problem = "should be true or false"
    else:
        problem = re.sub(r"^(Input|String|Value error,) ", "", fault["msg"])
    return f"{dotted(location)} {problem}."
