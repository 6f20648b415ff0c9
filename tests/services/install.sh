#!/bin/sh
# Puts Gitea, Node and the reference MCP programs into the folder given, unless they are there.
set -eu
folder=$1

if [ ! -x "$folder/conda/bin/gitea" ] || [ ! -x "$folder/conda/bin/node" ]; then
    if ! command -v micromamba >/dev/null; then
        echo "These tests need micromamba, to install Gitea and Node from conda-forge." >&2
        exit 1
    fi
    micromamba create -qy -p "$folder/conda" -c conda-forge gitea nodejs=22
fi
if [ ! -x "$folder/npm/node_modules/.bin/mcp-inspector" ]; then
    PATH=$folder/conda/bin:$PATH npm install --silent --prefix "$folder/npm" \
        @modelcontextprotocol/server-everything@2026.8.31 \
        @modelcontextprotocol/server-filesystem@2026.8.31 \
        @modelcontextprotocol/inspector@2.12.0
fi

# Only these go on the path, as conda's folder also has its own git, perl and openssl.
mkdir -p "$folder/bin"
ln -sf "$folder/conda/bin/gitea" "$folder/conda/bin/node" "$folder"/npm/node_modules/.bin/mcp-* \
    "$folder/bin"
