"""Which of the server's environment variables a client may see."""

import os
import re
from collections.abc import Mapping
from itertools import pairwise

from bob_tui.core.errors import ToolError
from bob_tui.core.redaction import redact, remember
from bob_tui.core.sanitise import one_line
from bob_tui.core.settings.model import Settings
from bob_tui.core.tools.command_run import user_environment

HIDDEN = "[hidden]"

# Short words count only on their own, or KEYBOARD and GIT_AUTHOR_NAME would be secrets.
_SECRET_NAME = re.compile(
    r"""secret | passw(?:or)?d | passphrase | credential | token(?!izer) | authorization | cookie
      | webhook | mnemonic | connection_?string | conn_?str | (?:api|access|private|auth)key
      | (?:^|_) (?: keys? | pass | pw | pat | auth | jwt | dsn | salt | sas | otp | pin | bearer
                  | signature ) \d* (?:_|$)
      | _pwd (?:_|$) | (?:^|_) (?:bw|op)_session""",
    re.IGNORECASE | re.VERBOSE,
)
_HARMLESS_NAME = re.compile(r"SSH_AUTH_SOCK|GIT_CONFIG_KEY_\d+")
_SECRET_VALUE = re.compile(
    r"""://[^/\s:@]*+:[^\s@]{1,500}@ | https?://[^/\s:@]++@ | ^[\w.-]++:(?!//)[^\s@]++@
      | -----BEGIN\ [A-Z ]{0,30}PRIVATE\ KEY
      | (?<![\w-]) (?: (?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z]|hf|npm|pypi)[-_][\w-]{16}
                     | (?:AKIA|ASIA)[A-Z\d]{16} | AIza[\w-]{30} | eyJ[\w-]{8,}+\.[\w-]{8} )
      | hooks\.slack\.com/ | /api/webhooks/
      | (?i: \b(?:bearer|basic)\ [\w+/.=-]{8} | authorization:
           | (?:passw(?:or)?d|\bpwd|secret|token|key|\bsig) ["']?\ ?(?:=|:[\ "']) )""",
    re.VERBOSE,
)
_LONG_RUN = re.compile(r"[A-Za-z\d+/=_-]{20,}")
_HEXADECIMAL = re.compile(r"[\da-fA-F]{32,}")
_NAMES_A_HASH = re.compile(r"(?:^|_)(?:sha\d*|commit|hash|rev|revision|id)(?:_|$)", re.IGNORECASE)


def looks_secret(name: str, value: str) -> bool:
    if not value or _HARMLESS_NAME.fullmatch(name):
        return False
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", name)
    if _SECRET_NAME.search(words) or _SECRET_VALUE.search(value):
        return True
    if _HEXADECIMAL.fullmatch(value):
        return not _NAMES_A_HASH.search(words)
    is_path = name.upper().endswith("PATH") or os.path.lexists(value)
    return not is_path and any(map(_looks_random, _LONG_RUN.findall(value)))


def _looks_random(text: str) -> bool:
    """Words keep to one kind of character for a while, and generated keys do not."""
    kinds = [(c.isupper(), c.isdigit()) for c in text if c.isalnum()]
    changes = sum(one != other for one, other in pairwise(kinds))
    return len(set(kinds)) == 3 and changes > 0.4 * len(text)


def absolute_search_path() -> str:
    folders = [folder for folder in os.get_exec_path() if folder.startswith("/")]
    return os.pathsep.join(folders) or os.defpath


class Environment:
    def __init__(self, settings: Settings) -> None:
        self.whole: Mapping[str, str] = user_environment()
        named = {profile.api_key_env for profile in settings.models}
        named |= {connection.token_env for connection in settings.planning.connections}
        self._secret = {
            name for name, value in self.whole.items() if name in named or looks_secret(name, value)
        }
        for name in self._secret:
            if not os.path.lexists(self.whole[name]):  # a key file's path may well be printed
                remember(self.whole[name])
        self._secret |= {name for name, value in self.whole.items() if redact(value) != value}

    def without_secrets(self) -> dict[str, str]:
        kept = {name: value for name, value in self.whole.items() if name not in self._secret}
        # These would make a command mean something else than was judged.
        for name in ("CDPATH", "POSIXLY_CORRECT", "GREP_OPTIONS", "BASH_ENV"):
            kept.pop(name, None)
        if "GIT_CONFIG_COUNT" in kept:  # git fails if one of the values is missing
            kept |= {name: "" for name in self._secret if name.startswith("GIT_CONFIG_VALUE_")}
        return kept | {"PATH": absolute_search_path()}

    def value(self, name: str) -> str:
        if name not in self.whole:
            near = [known for known in self.whole if known.casefold() == name.casefold()]
            advice = f"Did you mean {near[0]}?" if near else "Leave out name to list them all."
            raise ToolError(f"The variable {name[:100]} is not set. {advice}")
        return HIDDEN if name in self._secret else self.whole[name]

    def listing(self) -> str:
        return "\n".join(one_line(f"{name}={self.value(name)}") for name in sorted(self.whole))
