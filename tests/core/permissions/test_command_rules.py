import pytest

from bob_tui.core.permissions.command_rules import judge_command, only_reads
from bob_tui.core.permissions.rule_suggestions import check_rules, suggest_rules

ALLOW = ["ls", "echo", "wc", "find", "sort", "git status", "git log"]
DENY = ["rm", "git push"]

VERDICTS = {
    "allowed": [
        "ls -la 'a b'",
        "echo x 2>&1 | wc -l",
        "git  status --short && ls 2>/dev/null",
        "echo rm",
        "\tgit\tstatus \\\n  --short\n\n",
        "ls *.py & ls &>/dev/null # ; rm x",
        'git log @{u}..HEAD stash@{0} --grep "fix$"',
    ],
    "unlisted": [
        "ls && touch marker",
        "ls\ntouch marker",
        "lsof",
        "git statusx",
        "./ls",
        "echo x > marker",
        "echo $(touch marker)",
        'echo "`touch marker`"',
        "PATH=. ls",
        "find . -exec touch marker \\;",
        "find . -{delete,print}",
        "sort --output=marker f",
        "sort -ro marker f",
        "git log --output=marker",
        "# nothing",
        "ls & touch marker",
        "ls >/dev/nullx",
        "ls >&3",
        "wc <<E\nx\nE",
        "wc <(touch marker)",
        "sort *",
        "find . ?delete",
        "ls | ls | ls\ntouch marker 2>&1",
        "command -v rm",
        "xargs grep rm",
        "$HOME/bin/tool",
        "cat <<'E'\n`rm x`\nE",
    ],
    "denied": [
        "rm x",
        "ls; rm x",
        "echo $(rm x)",
        "/bin/rm x",
        "'r'm x",
        "sudo -n rm x",
        "X=1 git push --force",
        "git 2>&1 push",
        "for f in *; do rm $f; done",
        "bash -c 'ls; rm x'",
        "eval rm x",
        "RM x",
        "git -C sub push",
        "ls | git >log push",
        "timeout -s KILL 5 nice rm x",
        "find . -exec rm {} +",
        "uv run rm x",
        "sh -ec 'rm x'",
        "env -S 'rm x'",
        "cat <<E\n$(rm x)\nE",
        *("noglob rm x", "repeat 2 rm x", "=rm x", "arch -arm64 rm x"),
        'echo "$(echo "$(echo "$(rm x)")")"',
    ],
    "unreadable": [
        *("ls 'open", "r\\\nm x", "ls \r# $(rm x)", "cat <<E\n`rm x`\nE", "echo rm x | sh"),
        *("$X x", "$'\\x72m' x", "r? x", "git $X", "ls $X | ls | ls\nrm x 2>&1"),
        *(">a >b rm x >c", "ls &>/dev/null rm x"),
    ],
}


@pytest.mark.parametrize(
    ("command", "verdict"), [(c, verdict) for verdict, listed in VERDICTS.items() for c in listed]
)
def test_every_part_of_a_command_is_judged(command, verdict):
    assert judge_command(command, ALLOW, DENY) == verdict


@pytest.mark.parametrize(("last", "verdict"), [("ls", "unlisted"), ("rm x", "denied")])
def test_deeply_wrapped_commands_get_a_verdict(last, verdict):
    assert judge_command("sudo eval " * 60 + last, ALLOW, DENY) == verdict


@pytest.mark.parametrize(
    "command",
    [
        *("ls " + "a" * 200_000, "ls|" * 30_000, "$(" * 40_000, "sudo " * 10_000 + "ls"),
        *("ls $(" * 1000 + "ls" + ")" * 1000, "sh -" + "c" * 90_000 + "!"),
    ],
    ids=len,
)
def test_input_past_the_limits_is_unreadable(command):
    assert judge_command(command, ALLOW, DENY) == "unreadable"


def test_words_that_dash_would_run_after_a_redirection_are_not_allowed():
    assert judge_command("ls &>/dev/null touch marker", ALLOW, []) != "allowed"


def test_text_that_is_not_unicode_gets_a_verdict():
    assert judge_command("ls \udcff", ALLOW, DENY) == "unlisted"


@pytest.mark.parametrize("rule", [" git \t status\r\n", "git\xa0status", "'git' \"status\""])
def test_a_rule_matches_however_it_is_spaced(rule):
    assert judge_command("git status -s", [rule], []) == "allowed"
    assert judge_command("git status -s", [], [rule]) == "denied"


HARMLESS = r"""
    git log --oneline -SFOO -c -- src ¦ git --no-pager diff --text ¦ git grep -c x ¦ git branch
    git branch -avv --sort -committerdate ¦ git branch --list 'f*' ¦ git branch -r --contains HEAD
    git tag -l 'v*' ¦ git stash list ¦ git stash show -p ¦ git remote -v ¦ git remote get-url origin
    git config user.name ¦ git config --get-regexp alias ¦ git config --list ¦ git reflog -5
    sed -n 1,5p f ¦ sed -n '/^def/,/^$/p;$=' f ¦ sed -E -e 's/[^/]*(we)/\1/g' -e 3q src/*.py
    awk -F: '$3 > 5 || /a|b/ {print $1}' f ¦ tar -tzf a.tgz ¦ tar tvf a.tar ¦ unzip -l a.zip
    uniq -c -f 1 f ¦ xxd -l 64 f ¦ sort -k2,2n -t: f ¦ date -Iseconds ¦ date -d yesterday +%s
    printf '%s\n' x ¦ fd -e tsx ¦ rg --pretty x ¦ find . -name '*.py' -o -type d ¦ [ -f x ]
    timeout 5 ls ¦ env ls ¦ ls | xargs -0 -n 1 wc -l ¦ command -v touch ¦ python -m pytest -c x.ini
"""
RISKY = r"""
    git -c core.pager=x log ¦ git diff --out=x ¦ git grep -nOx y ¦ git branch new ¦ git branch -D x
    git branch --format --list new ¦ git branch --list x -D ¦ git tag v1 ¦ git tag -d v1 ¦ git stash
    git stash -m list ¦ git remote -v add a b ¦ git config a.b c ¦ git config a.b --get
    git config -e ¦ git reflog expire ¦ git worktree add x ¦ git submodule foreach x ¦ git p*
    sed -ni p f ¦ sed p f --in-pl ¦ sed 'w x' f ¦ sed 's/a/b/e' f ¦ sed -e p -e '1e x' ¦ sed -f x
    sed --expression='w x' ¦ sed s/a/*/ f ¦ awk '{print > "x"}' ¦ awk 'BEGIN{system("x")}'
    awk '{print | "sh"}' ¦ awk -f x ¦ awk '{printf "a" >="x"}' ¦ tar -xf a ¦ tar -tf a -I x
    tar tf host:a ¦ unzip a.zip ¦ uniq a b ¦ uniq a -c ¦ uniq a* ¦ xxd -ps a b ¦ sort --co=x
    date -s now ¦ date 01010000 ¦ printf -v PATH x ¦ printf %n PATH ¦ fd -Hx x ¦ rg --pre x y
    [ -v 'a[$(x)]' ] ¦ timeout 5 touch x ¦ timeout 5 sort -o x ¦ env X=1 ls ¦ env -S ls
    xargs touch ¦ xargs sort ¦ xargs env ¦ xargs -I ls touch x ¦ command touch x ¦ python -c x
    python -m pytest --basetemp=x ¦ /usr/bin/sort -o x ¦ sed -l 'w x' p
"""
PROGRAMS = "git sed awk tar unzip uniq xxd sort date printf fd rg find [ timeout env xargs ls wc"


def listed(text):
    return [command.strip() for line in text.strip().split("\n") for command in line.split("¦")]


@pytest.mark.parametrize("command", listed(HARMLESS) + listed(RISKY))
def test_only_writing_and_executing_uses_of_an_allowed_program_ask(command):
    allow = [*PROGRAMS.split(), "command", "python", "/usr/bin/sort"]
    assert (judge_command(command, allow, []) == "allowed") == (command in listed(HARMLESS))
    assert not (command in listed(RISKY) and only_reads(command))


@pytest.mark.parametrize(
    ("rule", "allowed", "asks"),
    [
        ("sed -i", "sed -i s/a/b/ f", "sed -i 'e x' f"),
        ("git branch -d", "git branch -d x", "git branch -d x -f"),
        ("git stash", "git stash", "git stash drop"),
        ("sort -o", "sort -o x f", "sort -o x --compress-program=y"),
        ("env CI=1 sort", "env CI=1 sort f", "env CI=1 sort -o x"),
        ("uv run", "uv run sort f", "uv run sort -o x"),
        ("rm -rf build", "rm -rf build", "rm -rf build src"),
        ("ls '*'", 'ls "*"', "ls *"),
    ],
)
def test_what_a_rule_spells_out_is_allowed_and_no_more(rule, allowed, asks):
    assert [judge_command(c, [rule], []) for c in (allowed, asks)] == ["allowed", "unlisted"]


def test_the_starter_rules_cover_looking_around():
    assert only_reads("cd src && git log --oneline | head -5; grep -rn x . | sort | uniq -c")
    assert not only_reads("git commit -m x")


@pytest.mark.parametrize(
    ("command", "rules"),
    [
        ("pytest -q tests/a.py 2>&1 | wc -l", ["pytest"]),
        ("git fetch -q && git fetch && cargo test --all", ["git fetch", "cargo test"]),
        ("npm run build -- --watch", ["npm run build"]),
        ("python3 -m pytest -x", ["python3 -m pytest"]),
        ("uv run python -m pytest -x", ["uv run python -m pytest"]),
        ("uv run python 'a b.py' x", ["uv run python 'a b.py' x"]),
        ("git -C sub status -s", ["git -C sub status"]),
        ("make -j4 test", ["make -j4 test"]),
        ("rm -f *.pyc", ["rm -f *.pyc"]),
        ("timeout 60 pytest -q", ["timeout 60 pytest -q"]),
        ("find . -name '*.o' -delete", ["find . -name '*.o' -delete"]),
        *((c, []) for c in ("ls", "echo x > f", "X=1 make", "sort *", "echo x | python", "env")),
        *((c, []) for c in ("ls | xargs rm -f", "sudo bash", "make && echo $(date)", "git")),
        ("python lint.py *", []),
    ],
)
def test_suggested_rules(command, rules):
    assert list(suggest_rules(command, ALLOW)) == rules


@pytest.mark.parametrize(
    ("rules", "command", "problem"),
    [
        ([" make  test ", ""], "make test && ls", ""),
        (["make"], "", ""),
        ([" "], "", "Type the leading words"),
        *(([rule], "", "not plain words") for rule in ("a | b", "a &", "a >f", "X=1 a", "a 'b")),
        (["make *"], "make", "needs no *"),
        (["make lint"], "make test", 'a rule such as "make test"'),
        (["make"], "make > log", "would still ask"),
    ],
)
def test_edited_rules_are_checked(rules, command, problem):
    found = check_rules(rules, command, ALLOW)
    assert problem in found and bool(found) == bool(problem)
