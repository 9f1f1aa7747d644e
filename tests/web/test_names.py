"""The page has the command table's names and keys."""

from vincent.client.commands import COMMANDS

BY_PATH = {it.path: it for it in COMMANDS}
_ON_THE_PAGE = """async () => {
    const { ACTIONS, commandOf } = await import("./tasks/action_table.js");
    const { TABS } = await import("./tasks/tabs.js");
    const form = await import("./screens/new/fields.js");
    const known = { installedAgents: [] };
    const fieldsOf = (action) => action.fields?.({}, { known }, {}) ?? [];
    const actions = ACTIONS.map((it) => ({ ...it, command: commandOf(it), fields: fieldsOf(it) }));
    const newTask = [...form.withAgentAndBudget(form.runFields(""), known), ...form.RARE_FIELDS];
    return JSON.parse(JSON.stringify({ actions, tabs: Object.values(TABS), newTask }));
}"""
# Their keys work at a question, at a finding, or on every screen, and not on a task.
_ELSEWHERE = {"task answer", "task add", "ask", "usage"} | {it for it in BY_PATH if it.startswith("finding ")}


def says(label, name):
    return f" {name.lstrip('-').replace('-', ' ')} ".lower() in f" {label} ".lower()


def misnamed(fields, command):
    """The labels that lack the name of their field's flag."""
    flags = {it.key: it.name for it in BY_PATH[command].arguments}
    labels = {it["key"].removeprefix("run."): it["label"] for it in fields}
    return [label for key, label in labels.items() if key in flags and not says(label, flags[key])]


def test_actions_their_fields_and_tabs_are_named_and_keyed_as_their_commands(you):
    page = you.page.evaluate(_ON_THE_PAGE)
    actions = {it["command"]: it for it in reversed(page["actions"]) if it["command"] in BY_PATH}
    keys = {path: it.get("keys", "") for path, it in actions.items()}
    keys |= {f"task {it['label'].lower()}": it["keys"] for it in page["tabs"] if "keys" in it}
    keys["task proof"] = keys["task receipt"].split()[-1]  # The receipt shows the proof.

    wanted = {it.path: it.key for it in COMMANDS if (it.action or it.key) and it.path not in _ELSEWHERE}
    assert {path: keys.get(path) for path in wanted} == wanted
    for path, action in actions.items():
        assert says(action["label"], BY_PATH[path].confirm if path == "task rm" else path.split()[-1])
        assert misnamed(action["fields"], path) == []
    assert misnamed(page["newTask"], "task add") == []
