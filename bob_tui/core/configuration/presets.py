"""The providers that the set-up knows by name."""

from bob_tui.core.frozen import frozen


@frozen
class Preset:
    name: str
    endpoint: str
    key_variables: tuple[str, ...] = ()
    endpoint_variable: str = ""
    """Where it is set, the key belongs to that address and must go to no other."""
    compatibility_mode: str = "standard"


PRESETS = (
    Preset("Azure AI Foundry", "", ("AZURE_AI_API_KEY",), "AZURE_AI_ENDPOINT"),
    Preset("Azure OpenAI", "", ("AZURE_OPENAI_API_KEY",), "AZURE_OPENAI_ENDPOINT"),
    Preset("OpenAI", "https://api.openai.com/v1", ("OPENAI_API_KEY",), "OPENAI_BASE_URL"),
    Preset("Anthropic", "https://api.anthropic.com", ("ANTHROPIC_API_KEY",), "ANTHROPIC_BASE_URL"),
    Preset("GLM (Z.ai)", "https://api.z.ai/api/paas/v4", ("ZAI_API_KEY",), "", "glm"),
    Preset("GLM coding plan", "https://api.z.ai/api/coding/paas/v4", ("ZAI_API_KEY",), "", "glm"),
    Preset("GLM (Zhipu)", "https://open.bigmodel.cn/api/paas/v4", ("ZHIPUAI_API_KEY",), "", "glm"),
    Preset("Groq", "https://api.groq.com/openai/v1", ("GROQ_API_KEY",)),
    Preset("Mistral", "https://api.mistral.ai/v1", ("MISTRAL_API_KEY",)),
    Preset("DeepSeek", "https://api.deepseek.com", ("DEEPSEEK_API_KEY",)),
    Preset("OpenRouter", "https://openrouter.ai/api/v1", ("OPENROUTER_API_KEY",)),
    Preset(
        "Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    ),
    Preset("Ollama", "http://localhost:11434"),
    Preset("LM Studio", "http://localhost:1234"),
    Preset("llama.cpp", "http://localhost:8080"),
    Preset("vLLM", "http://localhost:8000"),
)
