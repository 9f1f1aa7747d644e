"""Finds the built-in agent's model among the configured providers and those that need no config."""

import re
from collections.abc import Mapping
from dataclasses import replace

from vincent.model.assignment import Route
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.model.report import Report
from vincent.model.text import suggestion
from vincent.settings.config import Config, ModelSettings, ProviderSettings, is_base_url

_USUAL = {
    "anthropic": ProviderSettings("anthropic", "https://api.anthropic.com", "ANTHROPIC_API_KEY"),
    "openai": ProviderSettings("responses", "https://api.openai.com/v1", "OPENAI_API_KEY"),
    "ollama": ProviderSettings("chat", "http://127.0.0.1:11434/v1"),
}
_ADDRESS_VARIABLES = {"anthropic": "ANTHROPIC_BASE_URL", "openai": "OPENAI_BASE_URL", "ollama": "OLLAMA_HOST"}


def known(config: Config) -> dict[str, ProviderSettings]:
    """Every provider. The config's keys for a usual one replace only those."""
    found = dict(_USUAL)
    for name, settings in config.providers.items():
        given = {key: value for key, value in vars(settings).items() if value is not None}
        found[name] = replace(found.get(name, settings), **given)
    return found


def key_variables(config: Config) -> list[str]:
    return [it.key_env for it in known(config).values() if it.key_env]


def route(config: Config, name: str, env: Mapping[str, str]) -> Route:
    """Raises ReasonedError, with what to set, unless `name` is a known provider and a model."""
    if problem := _problem_with(config, name):
        raise ReasonedError(Reason.AGENT_UNAVAILABLE, problem)
    provider, _, model = name.partition("/")
    settings, about = known(config)[provider], config.models.get(name, ModelSettings())
    assert settings.api
    own_address = config.providers.get(provider, ProviderSettings()).base_url
    return Route(
        provider=provider,
        model=model,
        api=settings.api,
        base_url=(own_address or _address_in(env, provider) or settings.base_url or "").rstrip("/"),
        key_env=settings.key_env or "",
        timeout=float(settings.timeout),
        context=about.context,
        max_output=about.max_output,
        images=settings.api != "chat" if about.images is None else about.images,
        price=about.price,
    )


def check_config(config: Config, report: Report) -> None:
    for name, settings in known(config).items():
        for key in ("api", "base_url"):
            if getattr(settings, key) is None and ("providers", name, key) not in report.unread:
                report.error(("providers", name, key), f"{key} is required")
    named = {("models", it): it for it in config.models}
    for at, name in (named | {("builtin", "model"): config.builtin.model}).items():
        if name and (problem := _problem_with(config, name)):
            report.error(at, problem)


def _problem_with(config: Config, name: str) -> str | None:
    provider, _, model = name.partition("/")
    names = list(known(config))
    if not name:
        return (
            "no model is chosen. Give --model PROVIDER/MODEL with --agent builtin, "
            "or set builtin.model in config.yaml"
        )
    if not model.strip():
        return (
            f"the model {name!r} must be written as PROVIDER/MODEL, and the providers are {', '.join(names)}"
        )
    if provider not in names:
        hint = suggestion(provider, names) or "; add it under `providers` in config.yaml"
        return f"the model {name!r} has an unknown provider{hint}"
    return None


def _address_in(env: Mapping[str, str], provider: str) -> str:
    """The address in the provider's usual variable, if that is set."""
    variable = _ADDRESS_VARIABLES.get(provider, "")
    if not (address := env.get(variable, "").strip().rstrip("/")):
        return ""
    if provider == "ollama":  # It may be only a host, or a host and a port.
        if "://" not in address:
            address = f"http://{address}{'' if re.search(r':[0-9]+$', address) else ':11434'}"
        address = f"{address.removesuffix('/v1')}/v1"
    if not is_base_url(address):
        problem = (
            f"{variable} must be an address that starts with http:// or https://, with no user or password"
        )
        raise ReasonedError(Reason.AGENT_UNAVAILABLE, problem)
    return address
