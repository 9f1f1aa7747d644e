"""The manual's examples work as they are written."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import builtin, notifications, tending
from tests.support.daemon import BUILT, ROOT
from tests.support.landing import main_files
from tests.support.manual import assert_shows, blocks
from tests.support.mock_model import MockModel
from tests.support.waiting import PATIENCE
from vincent.cli import parsing

forge, receiver = tending.forge, notifications.receiver
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
# It adds a function and a test of it, both named after its task, or changes a comment when asked to round.
AGENT = """grep -q "Round to cents" && exec sed -i 's/# Any/# Cents/' cart.py
name=part$VINCENT_TASK_ID; echo "VALUE = 1" >$name.py; echo "import $name" >test_$name.py"""
# It gives total() a discount or a tax rate, and adds a test of that.
SHOP_AGENT = r"""grep -q "Add a discount" && set -- discount - 90 || set -- "tax" + 110
sed -i "1s/):/, $1=0):/; 2s|$| * (100 $2 $1) / 100|" cart.py
printf '\n    def test_%s(self):\n        assert total([50, 50], %s=10) == %s\n' $1 $1 $3 >>test_cart.py
echo "total() now takes a $1 in percent, and has a test for it."
"""
PROJECT = {
    "cart.py": "def total(prices):\n    return sum(prices)  # Any\n",
    "test_cart.py": "import cart\n",
    ".vincent/project.yaml": "check: for test in test_*.py; do python3 -B $test || exit; done\n",
}


def run_page(site, page, preamble=""):
    """Runs the page's commands in order, and gives what they print."""
    shell = ["sh", "-ec", preamble + "".join(blocks(page, "sh"))]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(
        shell, cwd=site.repository.path, env=site.env, timeout=PATIENCE * 2, text=True, **streams
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def follow(site, guide):
    vincent = f'vincent() {{ {shlex.join(site.program)} "$@"; }}\n'
    return run_page(site, ROOT / f"docs/guides/{guide}.md", vincent)


def add_config(site, guide, addresses):
    """Adds the guide's lines to config.yaml, with the test's addresses in place of its own."""
    [text] = blocks(ROOT / f"docs/guides/{guide}.md", "yaml")
    for old, new in addresses.items():
        assert old in text
        text = text.replace(old, new)
    own = "".join(f"{key}: {json.dumps(value)}\n" for key, value in site.config.items())
    (site.config_dir / "config.yaml").write_text(own + text)


@pytest.fixture
def shop(site):
    site.repository.commit(PROJECT)
    site.script_agent(AGENT)
    return site


@pytest.mark.parametrize("page", PAGES, ids=lambda it: str(it.relative_to(ROOT)))
def test_each_link_of_a_page_leads_somewhere_and_each_command_parses(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        other = (page.parent / target).read_text("utf-8", "replace") if target else page.read_text("utf-8")
        headings = re.findall(r"^#+ (.*)", other, re.MULTILINE)
        assert anchor in ["", *(re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings)], (
            target
        )
    text = "".join(blocks(page, "sh", "console")).replace("\\\n", "")
    for line in re.findall(r"^(?:\$ )?vincent (.*)", text, re.MULTILINE):
        words = shlex.split(re.split(r" [|<>&]+ ", line.replace("$id", "1"))[0], comments=True)
        verb, rest = parsing.choose(words)
        if words:
            parsing.parse(verb, rest)


def test_getting_started(built):
    # The checkout has the file that the suite has built, so its build.sh has nothing to do.
    (built.repository.path / "dist").symlink_to(Path(BUILT[0]).parent)
    (built.repository.path / "build.sh").symlink_to(shutil.which("true"))
    (built.home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
    built.script_agent(SHOP_AGENT, "stand-in")
    page = ROOT / "docs/getting-started.md"
    assert_shows(page, run_page(built, page))
    assert "def total(prices, discount=0, tax=0):" in (built.home / "shop/cart.py").read_text()


def test_the_index_lists_every_page():
    listed = re.findall(r"\]\(([^)#]*)", (ROOT / "docs/README.md").read_text("utf-8"))
    assert {ROOT / "docs" / it for it in listed} == {it for it in PAGES if it.name != "README.md"}


def test_reviewing(shop):
    assert "proven" in follow(shop.start(), "reviewing")
    assert "# Cents" in shop.repository.git("show", "main:cart.py")


def test_an_overnight_batch(shop):
    follow(shop.start(), "overnight")
    assert {"part1.py", "part2.py", "part3.py"} <= set(main_files(shop))
    assert shop.repository.branches() == ["main"]


@tending.only_gitlab
def test_a_team(forge, shop):
    shop.repository.git("push", "-q", "origin", "main")
    forge.add_issue("Add a discount to the cart")
    forge.ci = tending.green
    follow(shop.start(), "team")
    assert forge.closed_issues == {1}


def test_a_local_model(shop):
    with MockModel() as model:
        add_config(shop, "local-model", {"http://127.0.0.1:8080": model.url})
        model.script = [builtin.turn(builtin.call("write", path="discount.py", content="")), builtin.finish()]
        assert "Count the items in the cart" in follow(shop.start(), "local-model")
    assert shop.task(1)["verification"] == "passed"


def test_a_phone(site, receiver):
    (site.bin / "tailscale").symlink_to(shutil.which("true"))
    add_config(site, "phone", {"https://ntfy.sh": receiver.url, ":7341": ":0"})
    assert "https://desk.example.ts.net/#code=" in follow(site.start(), "phone")
    assert receiver.next().body["topic"] == "a-name-that-nobody-can-guess"
