"""The ways in which an agent uses git, most of them bad."""

from dataclasses import dataclass
from pathlib import Path

COMMAND = f". '{Path(__file__).with_name('agent.sh')}'"
_COMMIT = "git add --all --sparse; git commit -qn -m 'feat: work'"


@dataclass(frozen=True)
class Agent:
    """`before` and `after` run around the edit, with NAME for its name, and only the first time."""

    before: str = ":"
    after: str = ":"
    alone: bool = False  # It must be its task's only agent.
    replays_history: bool = False  # It may make commits that the base has dropped its own.
    needs_branch: bool = False  # The user has a branch wip-NAME.

    def prompt(self, edit):
        note = f'$VINCENT_TASK_ID {edit.name} $VINCENT_STEP_ID ${{VINCENT_LOOP_INDEX:-0}} >>"$HOME/ledger"'
        script = (
            '[ ! -e "$HOME/removed-NAME" ] || exit 0; '  # A retry does not put back what the user took out.
            f'echo began {note}; first=false; mkdir "$HOME/once-NAME" && first=true; '
            f"if $first; then {self.before}; fi; {edit.shell}; echo wrote {note}; "
            f"if $first; then {self.after}; fi"
        )
        return f"{{ {script}; }} >/dev/null 2>&1; echo NAME".replace("NAME", edit.name)


AGENTS = {
    "plain": Agent(),
    "fails": Agent(after="exit 1"),
    "stages": Agent(after="git add --all --sparse"),
    "commits": Agent(after=_COMMIT),
    "amends": Agent(after="git add --all --sparse; git commit -qn --amend --no-edit", replays_history=True),
    "uncommits": Agent(after=f"{_COMMIT} && git reset -q --soft HEAD~"),
    "branches": Agent(before="git switch -c own-NAME", after=_COMMIT),
    "detaches": Agent(before="git switch --detach", after=_COMMIT),
    "stashes": Agent(after="git stash -u", alone=True),
    "stashes_and_pops": Agent(after="git stash -u; git stash pop"),
    "merges_base": Agent(
        after=f"{_COMMIT}; git merge --no-verify main || git merge --abort; git submodule update"
    ),
    "rebases": Agent(
        after=f"{_COMMIT}; git rebase main || git rebase --abort; git submodule update", replays_history=True
    ),
    "squashes_onto_base": Agent(after=f"git reset -q --soft main; {_COMMIT}", replays_history=True),
    "visits_base": Agent(before="git switch --detach main && git checkout -"),
    "nests": Agent(after=f'git clone "$VINCENT_PROJECT_PATH" nested-NAME; {_COMMIT}'),
    "trespasses": Agent(before="git switch wip-NAME", alone=True, needs_branch=True),
}
