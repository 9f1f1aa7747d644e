"""A small project in shell with a bug in `add`, and changes to it that earn each verdict."""

from tests.support.steps import command

CHECK = "sh check.sh"
FILES = {
    "calc.sh": "add() { echo $(($1 - $2)); }\n\n\n\n\n\n\n\ntwice() { echo $(($1 * 2)); }\n",
    "check.sh": 'for it in tests/*.sh; do sh "$it" || { echo "FAILED $it"; exit 1; }; done\n',
    "tests/test_twice.sh": '. ./calc.sh; test "$(twice 2)" = 4\n',
    ".gitignore": "*.local\n",
}
RED_TEST = {"tests/test_add.sh": '. ./calc.sh; test "$(add 2 3)" = 5\n'}


def edit(path, expression):
    return f"sed '{expression}' {path} > {path}.new && mv {path}.new {path}"


FIX = edit("calc.sh", "s/ - / + /")
NEW_TEST = """echo '. ./calc.sh; test "$(add 1 1)" = 2' > tests/test_new.sh"""
REFACTOR = edit("calc.sh", r"s/$1 \* 2/$1 + $1/")
LOOSEN = f"{REFACTOR}; {edit('tests/test_add.sh', 's/= 5/!= 0/')}"


def work(script, check=CHECK, **keys):
    return command("work", script, check=check, **keys)


def proof(daemon, task):
    return daemon.get(f"/tasks/{task['id']}/proof")


def proved(daemon, script, check=CHECK, **request):
    """The proof of a task that runs `script`."""
    return proof(daemon, daemon.after(daemon.run(work(script, check)), "prove", **request))


def trials(shown):
    return [(it["name"], it["outcome"]) for it in shown["trials"]]
