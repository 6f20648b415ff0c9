from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bob_tui.core.errors import UsageError
from bob_tui.core.local.sources import HubModel, check_gguf, choose, parse_source

PAGE = "https://huggingface.co/acme/Coder"
SPLIT = [f"BF16/coder-BF16-0000{n}-of-00002.gguf" for n in (1, 2)]
FILES = [
    "README.md",
    "coder-F16.gguf",
    "coder-Q4_K_M.gguf",
    "coder-IQ4_XS.gguf",
    "coder-UD-Q4_K_XL.gguf",
    "coder-Q6_K.gguf",
    "coder-Q6_K_L.gguf",
    "mmproj-F16.gguf",
    *SPLIT,
]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("acme/Coder", "acme/Coder"),
        ("  'acme/Coder : q8_0'\r\n", "acme/Coder:q8_0"),
        ("acme/Coder@v2:a/b.gguf", "acme/Coder@v2:a/b.gguf"),
        (f"{PAGE}/", "acme/Coder"),
        (f"{PAGE}/tree/main", "acme/Coder"),
        (f"{PAGE}/tree/main/BF16", "acme/Coder:BF16"),
        (f"{PAGE}/blob/main/a%20b.gguf", "acme/Coder:a b.gguf"),
        (f"{PAGE}/resolve/refs%2Fpr%2F1/b.gguf?download=true", "acme/Coder@refs/pr/1:b.gguf"),
        (f"{PAGE}?show_file_info=b.gguf#top", "acme/Coder:b.gguf"),
        ("HF.co/acme/Coder:Q4_K_M", "acme/Coder:Q4_K_M"),
        ("hf://acme/Coder/b.gguf", "acme/Coder:b.gguf"),
    ],
)
def test_a_repository_is_read_as_people_paste_it(typed, meant):
    assert str(parse_source(typed)) == meant
    assert parse_source(meant) == parse_source(typed)


@pytest.mark.parametrize(
    "typed", ["~/my model.gguf", "'my model.gguf' ", r"my\ model.gguf", "./my model.gguf"]
)
def test_a_path_is_read_as_a_terminal_gives_it(typed, home, monkeypatch):
    (home / "my model.gguf").touch()
    monkeypatch.chdir(home)
    assert parse_source(typed) == home / "my model.gguf"


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("models/missing.gguf", "There is no file models/missing.gguf"),
        ("../up", "There is no file"),
        ("qwen3", "OWNER/NAME"),
        ("x" * 5000, "There is no file"),
        ("https://huggingface.co.example/acme/Coder", "not on Hugging Face"),
        ("https://huggingface.co/acme", "not a model's page"),
    ],
)
def test_anything_else_is_refused_with_the_cause(typed, cause):
    with pytest.raises(UsageError, match=cause):
        parse_source(typed)


@given(st.sampled_from(["", "a/b", f"{PAGE}/blob/", "hf.co/"]), st.text("ab/:@.%[?=~ \\\0é"))
def test_any_text_is_a_source_or_a_clear_error(start, rest):
    try:
        source = parse_source(start + rest)
    except UsageError:
        return
    assert isinstance(source, Path) or ".." not in source.repository.split("/")


@pytest.mark.parametrize(
    ("choice", "files"),
    [
        ("", ["coder-Q4_K_M.gguf"]),
        ("q6_k", ["coder-Q6_K.gguf"]),
        ("F16", ["coder-F16.gguf"]),
        ("Q4_K_XL", ["coder-UD-Q4_K_XL.gguf"]),
        ("coder-iq4_xs.gguf", ["coder-IQ4_XS.gguf"]),
        ("BF16", SPLIT),
        (SPLIT[1], SPLIT),
    ],
)
def test_a_quant_or_a_file_picks_one_model(choice, files):
    assert choose(HubModel("acme/Coder", choice), FILES) == files


def test_a_lone_model_needs_no_choice():
    assert choose(HubModel("acme/Coder"), ["m.gguf", "imatrix_x.gguf", "m.mmproj.gguf"]) == [
        "m.gguf"
    ]


@pytest.mark.parametrize(
    ("choice", "files", "cause"),
    [
        ("Q2_K", FILES, "has no Q2_K; .*coder-F16.gguf"),
        ("", ["1b-Q4_0.gguf", "9b-Q4_0.gguf"], "several models.*1b-Q4_0.gguf, 9b-Q4_0.gguf"),
        ("", ["model.safetensors"], "holds no GGUF"),
        ("", SPLIT[:1], "holds no GGUF"),
    ],
)
def test_an_unclear_choice_is_never_guessed(choice, files, cause):
    with pytest.raises(UsageError, match=cause):
        choose(HubModel("acme/Coder", choice), files)


def test_a_split_model_needs_each_part_and_starts_at_the_first(home):
    first, second = (home / Path(name).name for name in SPLIT)
    second.write_bytes(b"GGUF")
    with pytest.raises(UsageError, match=f"Cannot read ~/{first.name}"):
        check_gguf(second)
    first.write_bytes(b"<html>")
    with pytest.raises(UsageError, match="is not a GGUF file"):
        check_gguf(second)
    first.write_bytes(b"GGUF")
    assert check_gguf(second) == first
