"""Stand-ins for GitHub and GitLab over real bare repositories. `forge.Forge` has the controls they share."""

from tests.support.forges.github import GitHub
from tests.support.forges.gitlab import GitLab

__all__ = ["GitHub", "GitLab"]
