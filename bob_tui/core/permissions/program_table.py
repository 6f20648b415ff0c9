"""What BOB knows about programs: how they are made to write, or to run something else.

A key is a program, or a program and its subcommand. A *form* is matched against the start of the
arguments, each followed by one space.
"""

ALIASES = {
    **dict.fromkeys(("gawk", "mawk", "nawk"), "awk"),
    **{f"g{name}": name for name in ("sed", "find", "sort", "tar", "date", "xargs", "timeout")},
    **dict.fromkeys(("bash", "dash", "zsh", "ksh", "fish"), "sh"),
    "fdfind": "fd",
    "batcat": "bat",
    "bsdtar": "tar",
    "[": "test",
    "nodejs": "node",
}


def _options(short: str = "", long: str = "", *, valued: str = "") -> str:
    """Letters count within a cluster, up to one that takes a value. Names may be abbreviated."""
    patterns = [rf"-[^-{valued}]*[{short}]"] if short else []
    for name in long.split():
        starts = "|".join(name[:length] for length in range(1, len(name) + 1))
        patterns.append(rf"--(?:{starts})(?:=|\Z)")
    return "|".join(patterns)


# Matched against the start of each argument. A program's entry holds for its subcommands too.
RISKY_ARGUMENTS = {
    "ack": _options(long="pager output ackrc"),
    "ag": _options(long="pager"),
    "base64": _options("o", "output"),
    "bat": r"--pager|cache\Z",
    "cargo": r"--config|--fix|-Z",
    "curl": _options(
        "oOTdFKcDX",
        "output remote-name remote-name-all upload-file json form config cookie-jar dump-header "
        "request trace trace-ascii stderr libcurl etag-save hsts alt-svc",
    )
    + r"|--data|--form|--expand|.*%output\{",
    "eslint": _options("o", "output-file init") + r"|--fix(?!-dry-run)",
    "fd": _options("xX", "exec exec-batch", valued="etEd"),
    "file": _options("C", "compile"),
    "find": r"-(?:exec|ok|delete|fprint|fls)",
    "git": _options(
        long="output output-directory ext-diff exec upload-pack receive-pack config template"
    ),
    "git archive": _options("o"),
    "git bisect": r"run\Z",
    "git clone": _options("uc"),
    "git difftool": _options("xt", "extcmd tool"),
    "git filter-branch": r"--.*filter|--setup",
    "git grep": _options("O", "open-files-in-pager", valued="e"),
    "git push": _options("fd", "force force-with-lease delete mirror prune") + r"|[+:]",
    "git rebase": _options("x"),
    "git reflog": r"(?:expire|delete|drop|write)\Z",
    "git reset": _options(long="hard"),
    "go": r"--?(?:exec|toolexec|vettool|ldflags|o|w|u|\w+profile)(?:=|\Z)",
    "gofmt": r"--?(?:w|cpuprofile)",
    "iconv": _options("o", "output"),
    "less": _options("oO", "log-file LOG-FILE") + r"|\+",
    "make": _options("Ef", "eval file makefile", valued="C") + r"|[^-].*=",
    "man": _options("PHC", "pager html config-file"),
    "mypy": _options(long="install-types python-executable junit-xml") + r"|--.*-report",
    "npm": _options(long="script-shell node-options"),
    "npx": _options("c", "call"),
    "prettier": _options("w", "write"),
    "printf": r"-v|.*%[-+ #'\d.*hjlLtz]*+n",  # both assign to a variable
    "pytest": r"--(?:basetemp|junit-?xml|log-file|debug|pastebin)(?:=|\Z)",
    "rg": r"--(?:pre|hostname-bin)(?:=|\Z)",
    "rsync": _options("e", "rsh rsync-path remove-source-files") + "|--del",
    "ruff": _options("o") + r"|--(?:fix|fix-only|add-noqa|output-file)(?:=|\Z)",
    "shuf": _options("o", "output"),
    "sort": _options("oT", "output compress-program temporary-directory", valued="kt"),
    "test": r"-[vR]\Z",  # bash runs the substitutions in an array's subscript
    "tree": _options("oR"),
    "yq": _options("is", "inplace in-place split-exp split-exp-file", valued="op"),
    "zip": _options("Tm", "unzip-command move"),
}

_ANY = r"[^ ]* "
_OPERAND = r"[^- ][^ ]* "
_REF_OPTION = rf"--(?:sort|format)[= ]{_ANY}|--(?:no-)?(?:color|column|abbrev)(?:=\w+)? "
_REF_FILTER = r"(?:-[arv]*l|--list|--(?:no-)?(?:contains|merged)(?:=[^ ]*)?|--points-at) "


def _ref_listing(flags: str) -> str:
    """A name is a pattern after an option that asks for a list. Otherwise it is created."""
    option = f"(?:{flags}) |{_REF_OPTION}"
    return f"(?:{option})*(?:{_REF_FILTER}(?:{option}|{_REF_FILTER}|{_OPERAND})*)?"


# Programs that write unless they are called in this form.
READING_FORMS = {
    "date": r"(?:(?:-[uR]|-I\w*|--(?:utc|iso-8601|rfc-[\w]+)(?:=\w+)?|\+[^ ]*) "
    r"|(?:-u?[dr] ?|--(?:date|reference)[= ])[^ ]+ )*",
    "git branch": _ref_listing("-[arvi]+|--all|--remotes|--verbose|--show-current"),
    "git config": r"(?:(?:-z|--(?:global|local|system|show-origin|show-scope|name-only|bool)) "
    rf"|(?:-l|--list) )*(?:(?:--get(?:-all|-regexp)?|get|list) (?:{_OPERAND})*|\w+\.{_ANY})?",
    "git notes": rf"(?:(?:list|show) (?:{_ANY})*)?",
    "git remote": rf"(?:-v |--verbose )?(?:(?:show|get-url) (?:{_ANY})*)?",
    "git stash": rf"(?:list|show) (?:{_ANY})*",
    "git submodule": rf"(?:(?:status|summary) (?:{_ANY})*)?",
    "git tag": _ref_listing(r"-n\d*|-i"),
    "git worktree": rf"list (?:{_ANY})*",
    "hostname": r"(?:-[sfdiI] )*",
    # An archive named host:file is fetched by a remote shell.
    "tar": r"(?:-?[vzjJ]*t[vzjJ]*(?: -[vzjJ]*)?f |--list (?:-f |--file[= ]))[^ :]+ "
    rf"(?:{_OPERAND})*",
    "uniq": r"(?:(?:-[cdDiuz]+|-[fsw] ?\d+|--(?:count|repeated|unique|ignore-case)) )*"
    rf"(?:- |{_OPERAND})?",
    "unzip": rf"-[ltpv]q* (?:{_OPERAND})*",
    "xxd": r"(?:(?:-[abCdeEipru]|-ps|-(?:[cglos] ?|cols |len |seek )[-+]?\d\w*) )*"
    rf"(?:- |{_OPERAND})?",
}

# Options that give an interpreter its code, when they come before the name of a script.
INLINE_CODE = {
    "node": r"-[ep]|--(?:eval|print)",
    "perl": r"-\w*[eEiMm]",
    "php": r"-[rBRE]",
    "python": r"-[bBdEiIOPqsSuvx]*c",
    "ruby": r"-\w*[ei]",
    "sh": r"-\w*c|--command",
}

# Programs that run the command after this form. That command must be allowed as well.
WRAPPERS = {
    "builtin": "",
    "busybox": "",
    "command": rf"-[vV] (?:{_ANY})*|",
    "doas": r"(?:-n |-u \w+ )*",
    "env": "",
    "exec": "",
    "nice": r"(?:-n ?-?\d+ )?",
    "nohup": "",
    "setsid": "",
    "stdbuf": r"(?:-[ioe][L0] )*",
    "sudo": r"(?:-n |-u \w+ )*",
    "time": r"(?:-p )?",
    "timeout": r"(?:--foreground |--preserve-status |-[ks] ?\w+ )*[\d.]+[smhd]? ",
    "xargs": r"(?:-[0rt]+ |-[nLP] ?\d+ |-I ?\{\} |--null |--no-run-if-empty )*",
}
# Programs that run a command which BOB cannot pick out. A rule must spell out all of it.
OPAQUE_WRAPPERS = {
    *("eval", "trap", "alias", "watch", "su", "script", "flock", "parallel", "chroot", "strace"),
    *("ionice", "taskset", "unshare", "caffeinate", "arch", "xcrun", "hash", "enable"),
}
# These run a tool of the project. A rule that names one stands for any such tool.
RUNNERS = {
    *("python -m", "npx", "uvx", "bunx", "npm exec", "pnpm exec", "pnpm dlx", "yarn exec"),
    *("yarn dlx", "bundle exec", "uv run", "poetry run", "pipenv run", "pdm run", "pipx run"),
}
# A rule that names a target of one of these does not stand for further targets.
DESTRUCTIVE = {
    *("rm", "rmdir", "unlink", "shred", "mv", "cp", "ln", "install", "dd", "tee", "truncate"),
    *("chmod", "chown", "chgrp", "kill", "pkill", "killall"),
}

# For suggestions: the name alone would allow far more than the user has seen.
OPEN_ENDED = {
    *("source", ".", "deno", "java", "lua", "Rscript", "osascript", "pwsh", "ssh", "scp", "rsync"),
    *("curl", "wget", "nc", "psql", "mysql", "sqlite3", "patch", "touch", "open", "xdg-open"),
    *("git checkout", "git restore", "git clean", "git reset", "git rm", "git push", "git config"),
    *("docker run", "docker exec", "docker rm", "kubectl exec", "kubectl delete", "gh api"),
}
# For suggestions: how many words say what the program will do.
SUBCOMMAND_WORDS = {
    **dict.fromkeys(("git", "npm", "pnpm", "yarn", "bun", "cargo", "go", "make", "just"), 2),
    **dict.fromkeys(("pip", "uv", "poetry", "pdm", "pipenv", "pipx", "conda", "ruff"), 2),
    **dict.fromkeys(("docker", "podman", "kubectl", "helm", "terraform", "systemctl"), 2),
    **dict.fromkeys(("mvn", "gradle", "gradlew", "dotnet", "swift", "mix", "rake", "bundle"), 2),
    **dict.fromkeys(("composer", "brew", "apt", "apt-get"), 2),
    **dict.fromkeys(("npm run", "pnpm run", "yarn run", "bun run", "go run", "go mod"), 3),
    **dict.fromkeys(("uv pip", "uv tool", "docker compose", "gh", "glab", "aws"), 3),
    **dict.fromkeys(("az", "gcloud"), 4),
}
