"""What a repository can have that a plain one lacks. Each trait is set up before the first commit."""

from tests.support.repository import Repository

HOOK_COMPLAINT = "subjects begin with feat:"
_TRIM = """
untidy=$(grep -ls ' $' src/*.txt) || exit 0
for file in $untidy; do text=$(sed 's/ *$//' "$file"); echo "$text" >"$file"; done
echo trimmed $untidy; exit 1"""
_ROT13 = "tr a-zA-Z n-za-mN-ZA-M"


def _settings(*pairs):
    def configure(user):
        for pair in pairs:
            user.git("config", *pair.split("=", 1))

    return configure


def _filter(user):
    _settings(f"filter.rot.clean={_ROT13}", f"filter.rot.smudge={_ROT13}", "filter.rot.required=true")(user)
    user.repository.write({".gitattributes": "*.secret filter=rot\n", "src/first.secret": "hidden\n"})


def _submodule(user):
    library = Repository(user.home / "library", user.env)
    user.git("config", "--global", "protocol.file.allow", "always")
    user.git("submodule", "add", "-q", str(library.path), "library")
    user.git("config", "submodule.library.ignore", "dirty")
    library.commit({"README": "newer\n"})


def _husky(user):
    user.repository.write({".husky/_/.gitignore": "*\n", ".husky/_/pre-commit": f"#!/bin/sh{_TRIM}\n"})
    (user.repository.path / ".husky/_/pre-commit").chmod(0o755)
    user.git("config", "core.hooksPath", ".husky/_")


def _conventional(user):
    user.repository.hook("commit-msg", f"grep -q '^feat:' \"$1\" || {{ echo '{HOOK_COMPLAINT}'; exit 1; }}")


def _sparse(user):
    user.git("sparse-checkout", "set", "--cone", "src", "old", "many", "suspect", ".vincent", ".husky")


def _many_files(user):
    user.repository.write({f"many/{number}": "one of many\n" for number in range(600)})


def _elsewhere(user):
    user.stays_on_base = False


TRAITS = {
    "filter": _filter,
    "submodule": _submodule,
    "formatter": lambda user: user.repository.hook("pre-commit", _TRIM),
    "husky": _husky,
    "conventional": _conventional,
    "sparse": _sparse,
    "many_files": _many_files,
    "base_not_checked_out": _elsewhere,
    "proof": lambda user: None,  # The project file then has `accept`.
    "fetch": lambda user: None,  # Or has `fetch`, if there is a remote.
    "builtin": lambda user: None,  # The world then has a model for the built-in agent.
    "signatures": _settings("merge.verifySignatures=true"),
    "merge_settings": _settings("merge.ff=only", "merge.autoStash=true", "merge.conflictStyle=diff3"),
    "rerere": _settings("rerere.enabled=true", "rerere.autoUpdate=true"),
    "quiet_status": _settings("status.showUntrackedFiles=no", "diff.ignoreSubmodules=all"),
    "diff_settings": _settings("diff.noprefix=true", "diff.renames=copies", "color.ui=always"),
    "index_settings": _settings("core.splitIndex=true", "core.untrackedCache=true", "index.version=4"),
}
