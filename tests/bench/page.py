"""The benchmark's rows for the web page, in Chromium."""

import re
import statistics
from contextlib import closing

from tests.bench.measuring import amount, multiply, ratio
from tests.support.browser import chromium, visit
from tests.support.steps import command

# Notes when the selector first matches, counted from the start of the navigation, and the long tasks.
_WATCH = """
window.longest = 0;
new PerformanceObserver((them) => {
  window.longest = Math.max(window.longest, ...them.getEntries().map((it) => it.duration));
}).observe({ type: "longtask", buffered: true });
window.usable = new Promise((resolve) => {
  const look = () => requestAnimationFrame(() =>
    document.querySelector(sessionStorage.wanted ?? "body") ? resolve(performance.now()) : look());
  look();
});
window.lags = [];
addEventListener("keydown", ({ timeStamp }) =>
  requestAnimationFrame(() => setTimeout(() => lags.push(performance.now() - timeStamp))));
"""
_SENT = "performance.getEntries().reduce((sum, it) => sum + (it.transferSize ?? 0), 0)"


def _load(you, screen, selector):
    """The median seconds from a reload until it is usable, and the worst figures while it is scrolled."""
    you.page.evaluate("it => { sessionStorage.wanted = it }", selector)
    you.open(screen).page.wait_for_selector(selector)
    seconds, longest, elements = [], 0, 0
    for _ in range(5):
        you.page.reload()
        seconds.append(you.page.evaluate("usable") / 1000)
        you.page.mouse.move(900, 500)
        for pixels in (2000, 200_000, -100_000):
            you.page.mouse.wheel(0, pixels)
            you.page.wait_for_timeout(100)
            elements = max(elements, you.page.locator("*").count())
        longest = max(longest, you.page.evaluate("longest"))
    return statistics.median(seconds), elements, longest


def _report(name, large, small):
    ratio(f"{name}, until usable", large[0], small[0], "3x")
    longest = f"{large[2]:.0f} ms" if large[2] else "under 50 ms"
    amount("Its elements, and the main thread's longest task", f"{large[1]}, {longest}", "5,000, 200 ms")


def page(daemon):
    daemon.run(command("small", "seq 20 | tee file"))
    daemon.run(
        command(
            "files",
            "for n in $(seq 2000); do mkdir -p d$((n % 40)); seq $n $((n + 9)) >d$((n % 40))/f$n.py; done",
        )
    )
    daemon.run(command("lines", "seq 50000 | sed 's/.*/value_& = compute(&, \"text\")  # why/' >big.py"))
    daemon.run(command("print", f"yes {'x' * 407} | head -n 1000000; echo needle"))
    multiply(daemon, 10, 0)
    with chromium() as browser, closing(visit(browser, daemon)) as you:
        you.sees("A task")
        amount("The page's first screen", f"{you.page.evaluate(_SENT) / 1024:.0f} KB", "300 KB")
        you.context.add_init_script(_WATCH)
        you.expects_refusal("ERR_")
        small_diff = _load(you, "tasks/1/review", ".line")
        _report(
            "A diff of 2,000 files, against one of 20 lines",
            _load(you, "tasks/2/review", ".line"),
            small_diff,
        )
        _report("A diff of 50,000 lines, against the same", _load(you, "tasks/3/review", ".line"), small_diff)
        you.press("/").fill("Find in the diff", "value_49999").sees("1 of 1")
        amount(
            "The longest task while that diff is searched", f"{you.page.evaluate('longest'):.0f} ms", "200 ms"
        )
        _report(
            "A 500 MB transcript, against 20 lines",
            _load(you, "tasks/4", ".output"),
            _load(you, "tasks/1", ".output"),
        )
        you.open("tasks/4").sees("needle").press("/").fill("Find in the output", "needle").sees("1 of 2")
        _typing(daemon, you)
        lists = {"The board": ("board", ".task-row"), "The inbox": ("", ".need")}
        few = {name: _load(you, *it) for name, it in lists.items()}
        multiply(daemon, 10_000, 0)
        for name, it in lists.items():
            _report(f"{name} with 10,000 tasks, against 10", _load(you, *it), few[name])


def _typing(daemon, you):
    def lag(script):
        task_id = daemon.create(command("print", script))
        you.open(f"tasks/{task_id}").sees(re.compile("^x+$")).field("Message to the agent").click()
        you.page.evaluate("lags.length = 0")
        you.page.keyboard.type("the quick brown fox " * 5, delay=50)
        daemon.act(task_id, "cancel")
        return statistics.mean(you.page.evaluate("lags")) / 1000

    flood = lag(f"while :; do yes {'x' * 99} | head -n 10000 & sleep 0.1; done")
    ratio(
        "A key until it is drawn, beside 10 MB/s of output and none",
        flood,
        lag("echo x; sleep 600"),
        "the same",
    )


ROWS = (page,)
