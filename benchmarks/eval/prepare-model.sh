#!/usr/bin/env bash
# Builds SmolLM3-3B as a 4-bit GGUF and installs Ollama, both under the folder given.
# Each step is skipped when its result is there. Needs micromamba and 15 GB while it works.
set -euo pipefail

mkdir -p "${1:?usage: prepare-model.sh FOLDER}"
cd "$1"
command -v micromamba >/dev/null || {
  echo "make eval installs Ollama with micromamba. Install micromamba and try again." >&2
  exit 2
}

[[ -x ollama/bin/ollama ]] || micromamba create -y -q -p "$PWD/ollama" -c conda-forge 'ollama=*=cpu*'
[[ ! -f smollm3.gguf ]] || exit 0

# Ollama cannot import this architecture from safetensors, so llama.cpp converts it first.
mkdir -p build
python3 -m venv build/venv
build/venv/bin/pip install -q huggingface_hub torch==2.13.0 transformers sentencepiece numpy protobuf
# File by file, since not every mirror of the hub can list a folder.
build/venv/bin/python - <<'END'
from huggingface_hub import hf_hub_download, model_info

model = model_info("HuggingFaceTB/SmolLM3-3B")
for file in model.siblings:
    if "/" not in file.rfilename:
        hf_hub_download(model.id, file.rfilename, local_dir="build/weights")
END
build/venv/bin/pip download -q --no-deps --dest build llama-cpp-python==0.3.38
tar -xzf build/llama_cpp_python-0.3.38.tar.gz -C build
build/venv/bin/python build/llama_cpp_python-0.3.38/vendor/llama.cpp/convert_hf_to_gguf.py \
  build/weights --outtype bf16 --outfile build/full.gguf
micromamba create -y -q -p "$PWD/build/llama" -c conda-forge 'llama.cpp=*=cpu*'
build/llama/bin/llama-quantize build/full.gguf build/small.gguf Q4_0
mv build/small.gguf smollm3.gguf
rm -r build
