"""What is wrong with a screen's layout or its accessibility."""

from tests.support.daemon import ROOT

_AXE = ROOT / ".venv/node/node_modules/axe-core/axe.min.js"
# Each rule has one impact, so the lesser rules need not run. Axe's whole result is too large to send back.
_SERIOUS_VIOLATIONS = """async () => {
    const runOnly = axe._audit.rules
        .filter((it) => it.enabled && !it.tags.includes("experimental"))
        .filter((it) => !["minor", "moderate"].includes(it.impact))
        .map((it) => it.id);
    const found = await axe.run({ runOnly, preload: false, selectors: false, resultTypes: ["violations"] });
    return found.violations.flatMap(({ id, nodes }) =>
        nodes.map((it) => [id, it.html.slice(0, 200), it.failureSummary]));
}"""


def faults(you):
    """The elements that reach past the screen's edge, and axe's serious and critical violations."""
    if not you.page.evaluate("'axe' in window"):
        you.page.evaluate(f"() => {{ {_AXE.read_text()} }}")
    return you.overflows() + you.page.evaluate(_SERIOUS_VIOLATIONS)
