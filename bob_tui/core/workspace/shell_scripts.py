"""What a shell is told, so that it restores a terminal's state, runs a command and saves it.

The command and the state reach the shell as values in a set-up file, never as arguments.
A saved state is the folder, the text that restores bash's own variables and functions, and the
environment, each ended by NUL. It is whole if it holds `END_MARK`.
"""

import os
import re
import shlex
import string
from collections.abc import Iterable
from pathlib import PurePath

from bob_tui.core.frozen import frozen

OWN_PREFIX = "__bob_"
END_MARK = f"{OWN_PREFIX}end"

_PRINT_ENVIRONMENT = f"/usr/bin/env -0 {END_MARK}=1"
_BOURNE_SHELL = re.compile(r"(?:bash|sh|dash|ash|zsh|[lmo]?ksh|yash)[-.\d]*")

# `&& :` keeps `set -e` and ERR traps off it, and the redirection hides it from `set -x`.
_SAVE = "{ __bob_save && :; } 2>/dev/null"
# The call after the command is for when the command has replaced the trap.
_SET_UP = """\
__bob_save() {{
  __bob_code=$?
  case ${{__bob_saved-}} in '') __bob_saved=1; ({save});; esac
  return $__bob_code
}}
trap '{call}' EXIT
"""
_BOURNE_SAVE = "{{ pwd; printf '\\0\\0'; exec {environment}; }} >>{target}"

# Bash 3.2 loses a value's newlines in `declare -p`, so such a value is given again.
_BASH_SAVE = """
  builtin trap - DEBUG ERR RETURN; builtin set +eux; builtin shopt -u nocasematch; IFS=' '
  unset -f builtin __bob_save
  {{
    builtin pwd; builtin printf '\\0'
    for __bob_name in {names}; do
      case $__bob_name in {skipped}) builtin continue;; esac
      builtin declare -p "$__bob_name"
      case ${{!__bob_name}} in *$'\\n'*)
        builtin printf 'declare %s=%q\\n' "$__bob_name" "${{!__bob_name}}";;
      esac
    done
    builtin declare -f; builtin printf '\\0'
    unset -f exec; exec {environment}
  }} >>{target}
"""
_BASH_NAMES = " ".join(f'"${{!{first}@}}"' for first in string.ascii_letters + "_")
_BASH_OWN = (
    "BASH|BASH_*|BASHOPTS|BASHPID|DIRSTACK|EPOCHREALTIME|EPOCHSECONDS|EUID|FUNCNAME|FUNCNEST|"
    "GROUPS|HISTCMD|IFS|LINENO|OPTIND|PIPESTATUS|POSIXLY_CORRECT|PPID|PWD|RANDOM|SECONDS|"
    f"SHELLOPTS|SHLVL|SRANDOM|UID|_|{OWN_PREFIX}*"
)
# Functions may use extended patterns, which parse only while the option is on.
_BASH_RESTORE = (
    'builtin shopt -s extglob; builtin eval "$__bob_state" 2>/dev/null; '
    "builtin shopt -u extglob; builtin unset __bob_state __bob_set_up"
)
# The values are read, as bash takes quadratic time over a word with many quotes.
_BASH_RUN = (
    "for __bob_name in set_up state command; do "
    "LC_ALL=C IFS= builtin read -rd '' __bob_$__bob_name; done <{source} 2>/dev/null; "
    'builtin eval "$__bob_set_up"; builtin eval -- "$__bob_command"; {call}'
)

_FISH_SET_UP = """\
set -g __bob_command '{command}'
function __bob_save --on-event fish_exit
  begin; builtin pwd; builtin printf '\\0\\0'; {environment}; end >>{target} 2>/dev/null
end
"""


@frozen
class Script:
    argument: str
    """For `-c`. It is one line, so that errors carry the command's own line numbers."""
    set_up: bytes = b""


def script_for(
    shell: str,
    command: str,
    definitions: bytes,
    *,
    source: str,
    target: str,
    skip: Iterable[str],
    gate: str = "",
) -> Script:
    """The set-up must be readable at `source`. Variables in `skip` stay out of the definitions.

    With a `gate`, the shell waits for a line from that pipe, and exits if it closes without one.
    """
    name = PurePath(shell).name
    ends = {"environment": _PRINT_ENVIRONMENT, "target": shlex.quote(target)}
    source = shlex.quote(source)
    wait = f"read {OWN_PREFIX}gate <{gate} || exit; " if gate else ""
    if name == "fish":
        set_up = _FISH_SET_UP.format(command=re.sub(r"['\\]", r"\\\g<0>", command), **ends)
        return Script(f"{wait}source {source}; eval $__bob_command", os.fsencode(set_up))
    if not _BOURNE_SHELL.fullmatch(name):
        return Script(command)  # a language that BOB does not know keeps no state
    if name.startswith("bash"):
        save = _BASH_SAVE.format(names=_BASH_NAMES, skipped="|".join([_BASH_OWN, *skip]), **ends)
        restore = _SET_UP.format(save=save, call=_SAVE) + _BASH_RESTORE
        values = (os.fsencode(restore), definitions, os.fsencode(command), b"")
        return Script(wait + _BASH_RUN.format(source=source, call=_SAVE), b"\0".join(values))
    set_up = _SET_UP.format(save=_BOURNE_SAVE.format(**ends), call=_SAVE)
    set_up += f"__bob_command={shlex.quote(command)}"
    return Script(f'{wait}. {source}; eval "$__bob_command"; {_SAVE}', os.fsencode(set_up))
