"""The main path gives the same diff, and lands the same content, under every git setting."""

import itertools
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.daemon import Daemon
from tests.support.repository import Repository
from tests.support.reviewing import answers
from tests.support.steps import command, gate, step


def lines(name, first="first", last="last"):
    return f"{first}\n\n" + "".join(f"{name} {number}\n" for number in range(8)) + f"{last}\n"


START = {
    "src/both": lines("both"),
    "src/moved": lines("moved"),
    "src/gone": "gone\n",
    "src/ours.sh": "ours\n",
    "src/theirs.sh": "theirs\n",
    "src/quiet": "aaaa\n",
    "src/case": "case\n",
    "far/old": "old\n",
}
# `quiet` keeps its size and its time, so only its ctime gives it away.
EDIT = """set -e
    edit() { sed 's/^last$/task/' $1 >edited; cat edited >$1; rm edited; }
    edit src/both; edit src/moved; rm src/gone; chmod +x src/ours.sh; mv src/case src/CASE
    touch -r src/quiet stamp; echo bbbb >src/quiet; touch -r stamp src/quiet; rm stamp
    echo more >>far/old; echo new >far/né; ln -s old far/link"""
CHECK = "grep -qx task src/both && test -x src/ours.sh && grep -qx old far/old"
TITLE = "#7 Mend the café"
LANDED = {
    "src/both": ("100644", lines("both", "base", "task")),
    "src/renamed": ("100644", lines("moved", last="task")),
    "src/ours.sh": ("100755", "ours\n"),
    "src/theirs.sh": ("100755", "theirs\n"),
    "src/quiet": ("100644", "bbbb\n"),
    "src/CASE": ("100644", "case\n"),
    "far/old": ("100644", "old\nmore\n"),
    "far/né": ("100644", "new\n"),
    "far/link": ("120000", "old"),
}


@dataclass
class Row:
    """Settings as KEY=VALUE, the text of .gitattributes, and a shell script for whatever else it takes."""

    settings: tuple = ()
    attributes: str = ""
    script: str = ""


def row(name, *settings, **more):
    return pytest.param(Row(settings, **more), id=name)


ROWS = [
    row("stat", "core.ignoreStat=true", "core.trustctime=false", "core.checkStat=minimal"),
    row(
        "caches",
        *("feature.manyFiles=true", "core.untrackedCache=true"),
        r"core.fsmonitor=printf 'token\0' #",  # It never reports a change.
    ),
    row("modes and case", "core.fileMode=false", "core.ignoreCase=true"),
    row("links", "core.symlinks=false"),
    row(
        "status and add",
        *("status.showUntrackedFiles=no", "status.showStash=true", "status.branch=true"),
        *("status.renames=copies", "add.ignoreErrors=true", "submodule.recurse=true", "core.splitIndex=true"),
    ),
    row(
        "diff",
        *("diff.noprefix=true", "diff.mnemonicPrefix=true", "diff.relative=true", "diff.context=0"),
        *(
            "diff.interHunkContext=50",
            "diff.orderFile=.git/order",
            "diff.algorithm=patience",
            "core.abbrev=20",
        ),
        *("diff.suppressBlankEmpty=true", "diff.external=true", "core.quotePath=false"),
        *("color.ui=always", "color.diff=always", "color.status=always"),
        script="echo 'src/*' >.git/order",
    ),
    row("all is binary", "core.bigFileThreshold=1", "diff.default.binary=true"),
    row("-diff", attributes="* -diff", script="echo 'far/* binary' >.git/info/attributes"),
    row(
        "diff driver",
        "diff.x.textconv=true",
        "diff.x.binary=true",
        "diff.x.command=true",
        attributes="* diff=x",
    ),
    row("no renames", "diff.renames=false", "merge.renames=false"),
    row(
        "merge",
        *("merge.verifySignatures=true", "merge.ff=only", "merge.autoStash=true", "merge.log=true"),
        *("merge.conflictStyle=diff3", "rerere.enabled=true", "rerere.autoUpdate=true", "pull.twohead=ours"),
    ),
    row("mergeOptions", "branch.main.mergeOptions=-s ours", "branch.work.mergeOptions=-s ours"),
    row("merge=ours", "merge.ours.driver=true", attributes="* merge=ours"),
    row("merge.default", "merge.a=b.driver=true", "merge.default=binary"),
    row(
        "messages",
        *("commit.cleanup=strip", "commit.template=missing", "commit.verbose=true", "core.commentChar=#"),
        *("i18n.commitEncoding=ISO-8859-1", "i18n.logOutputEncoding=UTF-16", "log.showSignature=true"),
    ),
    row("replace refs", script="git replace $(git rev-parse HEAD:far/old HEAD:src/gone)"),
    row("grafts", "advice.graftFileDeprecated=false", script="git rev-parse HEAD >.git/info/grafts"),
    row("sparse", script="git sparse-checkout set --cone --sparse-index src"),
    row(
        "sparse by hand",
        "core.sparseCheckout=true",
        script="echo /src/ >.git/info/sparse-checkout; git read-tree -m -u HEAD",
    ),
]


class Projects:
    """Makes repositories that share one daemon."""

    def __init__(self, daemon):
        self.daemon, self._numbers = daemon, itertools.count()

    def new(self, files=START):
        repository = Repository(self.daemon.home / f"project{next(self._numbers)}", self.daemon.env)
        repository.commit(files)
        return repository

    def run(self, repository, *steps, **keys):
        project = self.daemon.post("/projects", path=str(repository.path))
        return self.daemon.run(*steps, project_id=project["id"], **keys)

    def diff(self, task):
        return self.daemon.request("GET", f"/tasks/{task['id']}/diff?untracked=true").body.decode()

    def merge(self, task):
        merged = self.daemon.after(task, "merge")
        assert merged["merged"], (merged["block_reason"], merged["steps"][-1])


@pytest.fixture(scope="module")
def projects(tmp_path_factory):
    daemon = Daemon(tmp_path_factory.mktemp("settings") / "site")
    yield Projects(daemon.start())
    daemon.close()


def shell(repository, script):
    repository.git("-c", f"alias.script=!set -e; {script}", "script")


def content(repository):
    """The mode and the text of each file of main that the main path can touch."""
    git = ("--no-replace-objects", "-c", "core.quotePath=false")
    entries = repository.git(*git, "ls-tree", "-r", "main", "--", "src", "far").split("\n")
    return {
        name: (mode, repository.git(*git, "cat-file", "blob", blob))
        for mode, _, blob, name in map(str.split, entries)
    }


def move_the_base(repository):
    repository.write({"src/both": lines("both", "base")})
    shell(
        repository,
        """git mv src/moved src/renamed; chmod +x src/theirs.sh
        git update-index --no-assume-unchanged --no-fsmonitor-valid src/both
        git -c core.fsmonitor=false update-index --chmod=+x src/theirs.sh --chmod=-x src/both
        git commit -qm 'Move on'""",
    )


def take_the_main_path(projects, repository):
    """Gives the diff that the task showed."""
    task = projects.run(repository, command("edit", EDIT, check=CHECK), title=TITLE, branch_name="work")
    assert task["state"] == "done", task["steps"]
    diff = projects.diff(task)
    move_the_base(repository)
    projects.merge(task)
    assert content(repository) == {name: (mode, text.strip()) for name, (mode, text) in LANDED.items()}
    assert repository.git("cat-file", "commit", "main").split("\n\n")[1].startswith(TITLE)
    assert "\nencoding " not in repository.git("cat-file", "commit", "main")
    assert (repository.path / "src/both").read_text() == LANDED["src/both"][1]
    assert projects.daemon.after(task, "archive")["state"] == "archived"
    return diff


@pytest.fixture(scope="module")
def plain_diff(projects):
    return take_the_main_path(projects, projects.new())


def test_the_diff_with_no_settings_has_every_change(plain_diff):
    shown = set(plain_diff.split("\n"))
    assert {"+task", "-gone", "+bbbb", "+more", "+new", "new mode 100755", "rename to src/CASE"} <= shown


@pytest.mark.parametrize("case", ROWS)
def test_the_main_path_is_the_same(projects, plain_diff, case):
    repository = projects.new(START | {".gitattributes": f"{case.attributes}\n"})
    for setting in case.settings:
        repository.git("config", *setting.rsplit("=", 1))
    shell(repository, case.script or ":")
    config, sparse = (repository.path / ".git/config").read_text(), not (repository.path / "far").exists()

    assert take_the_main_path(projects, repository) == plain_diff
    assert (repository.path / ".git/config").read_text() == config
    assert (repository.path / "far").exists() != sparse


def cloned(repository, *options):
    """Makes the repository a clone of what it was."""
    repository.git("config", "uploadpack.allowFilter", "true")
    origin, repository.path = repository.path, repository.path.with_suffix(".clone")
    repository.git("clone", "-q", *options, origin.as_uri(), str(repository.path), cwd=origin)


def linked(repository):
    """Makes the repository's checkout a linked worktree."""
    repository.git("checkout", "-q", "--detach")
    repository.git("worktree", "add", "-q", str(path := repository.path.with_suffix(".linked")), "main")
    repository.path = path


@pytest.mark.parametrize(
    "reshape",
    [lambda it: cloned(it, "--depth=1"), lambda it: cloned(it, "--filter=tree:0"), linked],
    ids=["shallow", "partial", "linked"],
)
def test_other_kinds_of_checkout_take_the_main_path_and_show_a_reviewer_their_history(
    projects, plain_diff, reshape
):
    repository = projects.new()
    reshape(repository)
    projects.daemon.script_agent(f"git log --patch >/dev/null && {answers()}", "historian")
    review = step("review", "review", reviewers=[{"agent": "historian"}])

    reviewed = projects.run(repository, command("edit", "echo more >>README"), review)

    assert reviewed["state"] == "done"
    projects.daemon.request("DELETE", f"/projects/{reviewed['project_id']}?force=true")
    assert take_the_main_path(projects, repository) == plain_diff


def test_a_change_cannot_hide_its_lines_from_a_person_or_a_reviewer(projects, tmp_path):
    script = f"cat >{tmp_path}/prompt; git diff HEAD~ >{tmp_path}/own; {answers()}"
    projects.daemon.script_agent(script, "reader")
    edit = command("edit", r"echo '* binary' >.gitattributes; echo hidden >>README; printf '\0' >image")

    task = projects.run(projects.new(), edit, step("review", "review", reviewers=[{"agent": "reader"}]))

    assert "+hidden" in projects.diff(task)
    assert projects.diff(task).count("GIT binary patch") == 1
    assert "+hidden" in (tmp_path / "prompt").read_text()
    assert "+hidden" in (tmp_path / "own").read_text()


def clashing(projects, attributes, *settings):
    """Merges a task that changed the same line as the base."""
    repository = projects.new({"file": "start\n", ".gitattributes": f"file {attributes}\n"})
    for setting in settings:
        repository.git("config", *setting.split("="))
    task = projects.run(repository, command("edit", "echo task >file"))
    repository.commit({"file": "base\n"})
    return repository, projects.daemon.after(task, "merge")


@pytest.mark.parametrize("attributes", ["merge=ours", "conflict-marker-size=12"])
def test_a_conflict_stays_one_and_has_the_usual_markers(projects, attributes):
    _, task = clashing(projects, attributes, "merge.ours.driver=true", "merge.conflictStyle=diff3")

    assert task["block_reason"] == "merge_conflict"
    words = [line.split()[0] for line in Path(task["worktree_path"], "file").read_text().splitlines()]
    assert sorted(words) == ["<<<<<<<", "=======", ">>>>>>>", "base", "task"]


def test_a_union_merge_keeps_both_sides(projects):
    repository, _ = clashing(projects, "merge=union")

    assert sorted(repository.git("show", "main:file").split()) == ["base", "task"]


@pytest.mark.parametrize("script", ["git sparse-checkout set src", "git sparse-checkout set --no-cone /src/"])
def test_a_task_of_a_sparse_checkout_has_a_full_one_for_its_own_git(projects, script):
    repository = projects.new()
    shell(repository, script)
    own = "echo new >far/new; git add far/new; git reset -q --hard; git config core.sparseCheckout; ls far"

    task = projects.run(repository, command("look", own))

    assert task["steps"][0]["result_summary"].split() == ["false", "old"]
    assert not (repository.path / "far").exists()


def test_a_link_is_checked_out_as_one_where_the_file_system_has_links(projects):
    repository = projects.new()
    shell(repository, "ln -s README link; git add link; git commit -qm Link; git config core.symlinks false")

    assert projects.run(repository, command("look", "test -L link"))["state"] == "done"


def with_submodule(repository, module, ignore):
    repository.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(module.path), "lib")
    repository.git("-c", "protocol.file.allow=always", "submodule", "update", "-q", "--init", "--recursive")
    repository.git("config", "--file=.gitmodules", "submodule.lib.ignore", ignore)
    repository.commit({})
    repository.git("config", "submodule.lib.ignore", ignore)
    repository.git("config", "diff.ignoreSubmodules", "all")
    return repository


@pytest.mark.parametrize("path", ["lib/README", "lib/lib/README"])
def test_work_in_a_submodule_that_git_is_told_to_ignore_keeps_the_rest_from_landing(projects, path):
    middle = with_submodule(projects.new(), projects.new(), "dirty")
    repository = with_submodule(projects.new(), middle, "dirty")
    before = repository.git("rev-parse", "main")
    task = projects.run(repository, command("edit", f"echo more >>README; echo more >>{path}"))

    projects.daemon.request("POST", f"/tasks/{task['id']}/merge", {})

    assert projects.daemon.wait(task["id"])["merged"] is None
    assert repository.git("rev-parse", "main") == before


def test_a_new_commit_of_an_ignored_submodule_shows_and_lands(projects):
    module = projects.new()
    repository = with_submodule(projects.new(), module, "all")
    older = module.git("rev-parse", "HEAD~")
    task = projects.run(repository, command("edit", f"git -C lib checkout -q {older}"))

    assert f"+Subproject commit {older}" in projects.diff(task)
    projects.merge(task)
    assert repository.git("rev-parse", "main:lib") == older


OWN_COMMIT = "git -c user.name=A -c user.email=a@b commit -q --allow-empty -m own"
# As husky 9 lays them out: a generated, self-ignoring directory whose hooks run the tracked scripts above it.
HUSKY = """mkdir .husky/_; echo '*' >.husky/_/.gitignore; git config core.hooksPath .husky/_
    printf '#!/bin/sh\\nsh "${0%%/*}/../${0##*/}"\\n' >.husky/_/pre-commit; chmod +x .husky/_/pre-commit"""


@pytest.mark.parametrize(
    ("install", "work", "runs"),
    [
        (HUSKY, OWN_COMMIT, 2),
        (HUSKY, "git clean -qfdx", 1),
        ("install .husky/pre-commit .git/hooks; git config core.hooksPath .git/hooks", "true", 1),
    ],
    ids=["husky", "husky cleaned away", "inside .git"],
)
def test_hooks_at_a_relative_path_run_in_the_worktree(projects, tmp_path, install, work, runs):
    repository = projects.new({".husky/pre-commit": f"#!/bin/sh\npwd -P >>{tmp_path}/ran\n"})
    shell(repository, install)

    task = projects.run(repository, command("edit", f"{work}; echo new >new"), step("commit", "save"))

    assert (tmp_path / "ran").read_text().splitlines() == [task["worktree_path"]] * runs
    assert repository.git("diff", "--name-only", "main", task["branch_name"]) == "new"


def test_a_hook_sees_the_users_own_settings(projects, tmp_path):
    repository = projects.new()
    keys = ("status.showUntrackedFiles", "diff.renames", "core.quotePath", "submodule.recurse")
    for key in keys:
        repository.git("config", key, "no" if key != "submodule.recurse" else "yes")
    for name in ("post-checkout", "pre-commit"):
        repository.hook(name, f"for key in {' '.join(keys)}; do git config $key; done >{tmp_path}/{name}")

    projects.run(repository, command("edit", "echo new >new"), step("commit", "save"), gate())

    assert (tmp_path / "post-checkout").read_text().split() == ["no", "no", "no", "yes"]
    assert (tmp_path / "pre-commit").read_text().split() == ["no", "no", "no", "yes"]


ROT13 = """mkdir .git/cipher; echo n-za-m >.git/cipher/key; git config filter.git-crypt.required true
    for way in clean smudge; do
        git config filter.git-crypt.$way 'key=$(cat "$(git rev-parse --git-dir)/cipher/key") && tr a-z $key'
    done"""
NO_GIT_CRYPT = pytest.mark.skipif(not shutil.which("git-crypt"), reason="git-crypt is not installed")


@pytest.mark.parametrize(
    "install", [ROT13, pytest.param("git-crypt init", marks=NO_GIT_CRYPT)], ids=["a filter", "git-crypt"]
)
def test_a_filter_finds_its_key_inside_the_git_directory(projects, install):
    repository = projects.new({".gitattributes": "secret filter=git-crypt diff=git-crypt\n"})
    shell(repository, install)
    repository.commit({"secret": "old\n"})
    task = projects.run(repository, command("edit", "grep -qx old secret && echo password >secret"))

    projects.merge(task)
    projects.daemon.after(task, "archive")

    assert (repository.path / "secret").read_text() == "password\n"
    shell(repository, "! git cat-file blob main:secret | grep -q password")
    shell(repository, "rm secret; git checkout secret")  # The key has outlived the worktree.
