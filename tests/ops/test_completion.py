import io
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.support.steps import command, gate
from vincent.cli.verbs import VERBS

# What each shell's script offers for `vincent task archive --ol`. zsh completes only on a terminal, so its
# two builtins are replaced.
DRIVERS = {
    "bash": """eval "$(vincent completion bash)"; COMP_WORDS=(vincent task archive --ol) COMP_CWORD=3
        _vincent vincent; echo "${COMPREPLY[@]}" """,
    "zsh": """compdef() :; compset() :; _describe() print -r -- ${(P)2}
        eval "$(vincent completion zsh)"; words=(vincent task archive --ol) CURRENT=4; _vincent""",
    "fish": "vincent completion fish | source; complete --do-complete 'vincent task archive --ol'",
}


@pytest.fixture
def offered(vincent, monkeypatch):
    def complete(line):
        monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(line.split(" ")) + "\n"))
        code, printed, _ = vincent("completion", "bash", "--answer")
        return "files" if code == 3 else [it.partition("\t")[0] for it in printed.splitlines()]

    return complete


def test_every_verb_and_every_documented_option_is_offered(offered):
    for path, verb in VERBS.items():
        assert path.split()[-1] in offered(path)
        options = {it.name for it in verb.arguments if it.name.startswith("--") and it.help}
        assert set(offered(f"{path} --")) == options | {"--json", "--help"}


def test_what_is_offered_follows_the_words_so_far(offered):
    assert offered("wf va") == ["validate"]
    assert offered("gc --force --") == offered("gc --force ")
    assert "--force" not in offered("gc --force --")
    assert offered("daemon restore ") == offered("cron install --backup-dir ") == "files"
    assert offered("task ls --state=bl") == offered("task ls --state = bl") == ["blocked"]
    assert offered("task add --title ") == offered("nonsense ") == offered("task show ") == []


def test_a_daemon_supplies_names_and_the_tasks_that_allow_an_action(daemon, offered):
    daemon.run(command("one", "true"), title="Two\nlines")
    daemon.run(gate())

    assert (offered("task show "), offered("task approve "), offered("task archive ")) == (
        ["2", "1"],
        ["2"],
        ["1"],
    )
    assert (offered("project rm "), offered("run --workflow ad")) == (["repo"], ["adhoc"])


@pytest.mark.parametrize("shell", DRIVERS)
def test_the_script_completes_in_the_real_shell(site, stand_in, shell):
    if not (program := shutil.which(shell)):
        pytest.skip(f"{shell} is not installed")
    stand_in("vincent", f'exec {shlex.join(site.program)} "$@"')

    done = subprocess.run([program, "-c", DRIVERS[shell]], env=site.env, capture_output=True, text=True)

    assert (done.stdout[:12], done.stderr) == ("--older-than", "")
