#!/bin/sh
# Installs this work tree as users would: from a wheel and from a git URL, each with pip, pipx and
# uv, and with the newest dependencies. Then runs a command with BOB_INSTALLS naming the result.
set -eu
python=$1
shift
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# A repository of its own, so that work not yet committed is checked too.
mkdir "$folder/source"
git ls-files -z --cached --others --exclude-standard | tar -c --null -T - | tar -x -C "$folder/source"
git -C "$folder/source" init -q
git -C "$folder/source" add -A
git -C "$folder/source" -c user.name=BOB -c user.email=bob@localhost -c commit.gpgsign=false \
    commit -q -m "Work tree"

tools=$folder/tools/bin
"$python" -m venv "$folder/tools"
"$tools/pip" install -q build pipx uv
"$tools/python" -m build --outdir "$folder/dist" "$folder/source" >/dev/null

install_from() {
    into=$folder/installs/$1
    "$python" -m venv "$into-pip"
    "$into-pip/bin/pip" install -q "$2"
    PIPX_HOME=$into-pipx PIPX_BIN_DIR=$into-pipx/bin PIPX_MAN_DIR=$into-pipx/man \
        "$tools/pipx" install -q "$2"
    UV_TOOL_DIR=$into-uv/tools UV_TOOL_BIN_DIR=$into-uv/bin \
        "$tools/uv" tool install -q --python "$tools/python" "$2"
}
install_from wheel "$folder"/dist/*.whl &
other=$!
install_from git "git+file://$folder/source"
wait $other

rm -rf "$folder/source" "$folder/dist"
BOB_INSTALLS=$folder/installs "$@"
