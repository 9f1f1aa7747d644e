"""The environment that children start from."""

import os
from collections.abc import Mapping
from functools import cache

from vincent.settings.config import EnvironmentPolicy

# A daemon started from a git hook, a rebase or an agent's shell inherits these. They would point git at
# that repository, date every commit alike, or tell an agent CLI that it is nested in another.
_MISLEADING = frozenset(
    """GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_AUTHOR_DATE GIT_COMMITTER_DATE GIT_COMMON_DIR GIT_CONFIG
    GIT_CONFIG_PARAMETERS GIT_DIFF_OPTS GIT_DIR GIT_EXTERNAL_DIFF GIT_GLOB_PATHSPECS GIT_GRAFT_FILE
    GIT_ICASE_PATHSPECS GIT_IMPLICIT_WORK_TREE GIT_INDEX_FILE GIT_INTERNAL_SUPER_PREFIX
    GIT_LITERAL_PATHSPECS GIT_NAMESPACE GIT_NOGLOB_PATHSPECS GIT_NO_REPLACE_OBJECTS GIT_OBJECT_DIRECTORY
    GIT_PREFIX GIT_QUARANTINE_PATH GIT_REFLOG_ACTION GIT_REPLACE_REF_BASE GIT_SHALLOW_FILE GIT_WORK_TREE
    CLAUDECODE CLAUDE_CODE_ENTRYPOINT OLDPWD PWD""".split()
)


@cache
def inherited() -> dict[str, str]:
    """The daemon's own environment, less what would mislead a child. Callers copy it."""
    kept = {name: value for name, value in os.environ.items() if name not in _MISLEADING}
    return kept | {"GIT_TERMINAL_PROMPT": "0"}


def under(policy: EnvironmentPolicy, of_task: Mapping[str, str] | None = None) -> dict[str, str]:
    """What the config lets steps see. A task's variables take the place of the daemon's."""
    names = (
        inherited().keys() if policy.inherit == "all" else () if policy.inherit == "none" else policy.inherit
    )
    offered = {name: inherited()[name] for name in names if name in inherited()} | dict(of_task or {})
    return {name: value for name, value in offered.items() if name not in policy.unset} | dict(policy.set)
