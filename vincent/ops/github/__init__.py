"""GitHub's issues and pull requests, through `gh` or a token."""
