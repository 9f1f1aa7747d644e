"""The environment that children start from."""

import os
from collections.abc import Mapping
from functools import cache

from vincent.settings.config import Config

# A daemon started from a git hook, a rebase or an agent's shell inherits these. They would point git at
# that repository, alter its diffs and merges, date every commit alike, or tell an agent CLI that it is
# nested in another.
_MISLEADING = frozenset(
    """GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_ATTR_SOURCE GIT_AUTHOR_DATE GIT_COMMITTER_DATE GIT_COMMON_DIR
    GIT_CONFIG GIT_CONFIG_PARAMETERS GIT_DIFF_OPTS GIT_DIR GIT_EXTERNAL_DIFF GIT_GLOB_PATHSPECS GIT_GRAFT_FILE
    GIT_ICASE_PATHSPECS GIT_IMPLICIT_WORK_TREE GIT_INDEX_FILE GIT_INTERNAL_SUPER_PREFIX GIT_LITERAL_PATHSPECS
    GIT_MERGE_VERBOSITY GIT_NAMESPACE GIT_NOGLOB_PATHSPECS GIT_NO_REPLACE_OBJECTS GIT_OBJECT_DIRECTORY
    GIT_PREFIX GIT_QUARANTINE_PATH GIT_REFLOG_ACTION GIT_REPLACE_REF_BASE GIT_SHALLOW_FILE GIT_WORK_TREE
    CLAUDECODE CLAUDE_CODE_ENTRYPOINT OLDPWD PWD""".split()
)

FORGE_TOKENS = frozenset(
    {"GITHUB_TOKEN", "GH_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_ENTERPRISE_TOKEN", "GITLAB_TOKEN"}
)


@cache
def inherited() -> dict[str, str]:
    """The daemon's own environment, less what would mislead a child. Callers copy it."""
    return _cleaned(os.environ)


def with_changes(changes: Mapping[str, str | None]) -> dict[str, str]:
    """The daemon's environment with a task's variables. None takes one away."""
    return _cleaned({**inherited(), **changes}) if changes else inherited()


def without_ntfy_token(config: Config, offered: Mapping[str, str]) -> dict[str, str]:
    """For git and its hooks too, which may need a forge's token but never this one."""
    secret = config.notify.ntfy.token_env if config.notify.ntfy else None
    return {name: value for name, value in offered.items() if name != secret}


def under(config: Config, offered: Mapping[str, str]) -> dict[str, str]:
    """What the config lets steps see. A token of the daemon's is among that only if the config asks."""
    policy = config.environment
    tokens = () if policy.forge_tokens else FORGE_TOKENS
    everything = [name for name in without_ntfy_token(config, offered) if name not in tokens]
    names = everything if policy.inherit == "all" else () if policy.inherit == "none" else policy.inherit
    kept = {name: offered[name] for name in names if name in offered and name not in policy.unset}
    return {**kept, **policy.set}


def _cleaned(variables: Mapping[str, str | None]) -> dict[str, str]:
    kept = {name: value for name, value in variables.items() if value is not None and name not in _MISLEADING}
    return kept | {"GIT_TERMINAL_PROMPT": "0"}
