# mypy: disable-error-code="import-not-found, untyped-decorator"
"""Starts llama-cpp-python's server with llama-server's options, and adds what BOB needs of it.

A script for that package's own environment. It cannot import BOB, and BOB never imports it.
"""

import argparse
import os
import traceback
from collections.abc import Iterator
from typing import Any

import llama_cpp
import uvicorn
from fastapi import Depends
from llama_cpp.server.app import authenticate, create_app, get_llama_proxy
from llama_cpp.server.settings import Settings

_complete = llama_cpp.Llama.create_chat_completion
# BOB's requests say nothing of sampling, so it is set as for llama-server.
_SAMPLING = {"temperature": float, "top_p": float, "top_k": int}


def complete(llama: Any, **request: Any) -> Any:
    for name, kind in _SAMPLING.items():
        if value := os.environ.get(f"LLAMA_ARG_{name.upper()}"):
            request[name] = kind(value)
    return _stream(llama, request) if request.get("stream") else _complete(llama, **request)


def _stream(llama: Any, request: dict[str, Any]) -> Iterator[Any]:
    """The stock stream has no usage, and on an error, even an overflow, it only breaks off."""
    prompt_tokens = 0
    try:
        for chunk in _complete(llama, **request):
            prompt_tokens = prompt_tokens or llama.n_tokens
            yield chunk
    except Exception as error:
        traceback.print_exc()
        yield {"error": {"code": 400, "type": "invalid_request_error", "message": str(error)}}
        return
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": llama.n_tokens - prompt_tokens}
    yield {"choices": [], "usage": usage}


def main() -> None:
    parser = argparse.ArgumentParser()
    for option in ("--model", "--host", "--port", "--ctx-size"):
        parser.add_argument(option, required=True)
    arguments = parser.parse_args()
    # The server would take variables as common as CACHE and SEED for its settings.
    for name in list(os.environ):
        if name.lower() in (*Settings.model_fields, "config_file"):
            del os.environ[name]
    llama_cpp.Llama.create_chat_completion = complete
    settings = Settings(
        model=arguments.model,
        n_ctx=arguments.ctx_size,
        api_key=os.environ["LLAMA_API_KEY"],
        n_gpu_layers=-1,
        flash_attn=True,
        use_mlock=False,
        logits_all=False,  # gigabytes for a long window
        interrupt_requests=False,  # a second request would end the first one's answer
        disable_ping_events=True,
        # Reasoning that the template opens could not be told from the answer.
        chat_template_kwargs={"enable_thinking": False},
    )
    app = create_app(settings)

    @app.get("/props", dependencies=[Depends(authenticate)])
    def properties(models: Any = Depends(get_llama_proxy)) -> Any:  # noqa: B008
        window = min(models().n_ctx(), llama_cpp.llama_model_n_ctx_train(models().model))
        return {"default_generation_settings": {"n_ctx": window}}

    uvicorn.run(app, host=arguments.host, port=int(arguments.port))


if __name__ == "__main__":
    main()
