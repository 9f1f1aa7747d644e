"""The page demo's scripted agent. It speaks Claude Code's stream, and acts what the prompt names."""

import itertools
import json
import os
import subprocess
import sys
import time
from pathlib import Path

CHECK = "python3 -B -m unittest -q"
calls = itertools.count()


def emit(**line):
    print(json.dumps(line), flush=True)


def say(text):
    emit(type="assistant", message={"content": [{"type": "text", "text": text}]})
    return text


def use(tool, result, *, failed=False, **arguments):
    call = f"call{next(calls)}"
    emit(
        type="assistant",
        message={"content": [{"type": "tool_use", "id": call, "name": tool, "input": arguments}]},
    )
    answer = {"type": "tool_result", "tool_use_id": call, "content": result, "is_error": failed}
    emit(type="user", message={"content": [answer]})


def read(path):
    use("Read", Path(path).read_text(), file_path=path)


def write(path, text):
    Path(path).write_text(text)
    use("Write", "Written.", file_path=path, content=text)


def edit(path, old, new):
    if new not in (text := Path(path).read_text()):
        Path(path).write_text(text.replace(old, new))
        use("Edit", "Edited.", file_path=path, old_string=old, new_string=new)


def test():
    done = subprocess.run(CHECK.split(), capture_output=True, text=True)
    use("Bash", done.stderr, failed=done.returncode != 0, command=CHECK)


def ask(tool, **arguments):
    request = {"subtype": "can_use_tool", "tool_name": tool, "input": arguments}
    emit(type="control_request", request_id="asked", request=request)
    sys.stdin.readline()


def rounding():
    read("tally/money.py")
    edit("tally/money.py", "int(cents * percent / 100)", "(cents * percent + 50) // 100")
    edit("tests/test_money.py", "import formatted", "import formatted, percent_of")
    rounds = "    def test_rounds_half_up(self):\n        assert percent_of(150, 19) == 29\n\n"
    edit("tests/test_money.py", "    def test_groups", f"{rounds}    def test_groups")
    test()
    return say("`percent_of` now rounds half a cent up, in whole numbers.")


def discounts():
    say("I will see how totals are made, and then take the discount off before tax.")
    read("tally/invoice.py")
    write(
        "tally/discounts.py",
        '"""Discount codes, as percentages."""\n\nCODES = {"WELCOME": 10, "LOYAL": 15}\n\n\n'
        "def percent_off(code):\n    # People type codes in any case.\n"
        "    return CODES.get(code.strip().upper(), 0)\n",
    )
    edit("tally/invoice.py", "from tally.money", "from tally.discounts import percent_off\nfrom tally.money")
    edit("tally/invoice.py", "default_factory=list)\n", 'default_factory=list)\n    code: str = ""\n')
    edit(
        "tally/invoice.py",
        "        return sum(line.cents * line.quantity for line in self.lines)",
        "        gross = sum(line.cents * line.quantity for line in self.lines)\n"
        "        return gross - percent_of(gross, percent_off(self.code))",
    )
    edit("tally/invoice.py", '{formatted(self.total())}"', '{formatted(self.total())} {self.code}".strip()')
    edit(
        "tests/test_invoice.py",
        "test_an_empty_invoice_is_free(self):\n        assert Invoice(MAY).total() == 0",
        "test_a_code_comes_off_before_tax(self):\n"
        '        invoice = Invoice(MAY, [Line("Tea", 500, 2)], code="welcome")\n'
        "        assert invoice.total() == 1071",
    )
    edit("README.md", "tax, totals", "discounts, tax, totals")
    test()
    return say(
        "Invoices now take a **discount code**.\n\n- `WELCOME` takes 10% off, and `LOYAL` 15%.\n"
        "- The discount comes off before tax.\n- An unknown code takes nothing off."
    )


def refunds():
    edit("tally/money.py", 'f"${cents / 100:,.2f}"', "f\"{'-' * (cents < 0)}${abs(cents) / 100:.2f}\"")
    test()
    edit("tests/test_money.py", 'formatted(123456) == "$1,234.56"', 'formatted(123456).startswith("$1")')
    test()
    return say("Refunds show as `-$5.00`. All tests pass.")


def export():
    read("tally/invoice.py")
    options = [{"label": it} for it in ("Commas", "Semicolons", "Tabs")]
    ask("AskUserQuestion", questions=[{"question": "What should separate the columns?", "options": options}])
    return anything()


def currencies():
    read("tally/money.py")
    return say(
        "1. Give `Invoice` a `currency`, which is `USD` unless it is named.\n"
        "2. Have `formatted` take the symbol and the number of decimals from a table.\n"
        "3. Add tests for euros, and for yen, which has no cents."
    )


def weekends():
    edit(
        "tally/invoice.py",
        "        return self.issued + timedelta(days=DAYS_TO_PAY)",
        "        day = self.issued + timedelta(days=DAYS_TO_PAY)\n"
        "        return day + timedelta(days=7 - day.weekday()) if day.weekday() > 4 else day",
    )
    test()
    return say("One test expects a Sunday. I left it, since I cannot tell which is right.")


def profile():
    for month in itertools.count(1):
        use("Bash", f"{month * 412} invoices", command=f"python3 -m cProfile report.py --month {month}")
        time.sleep(6)


def clean_up():
    ask("Bash", command="git push origin --delete old-tax-rules")
    return anything()


def anything():
    with open("NOTES.md", "a") as notes:
        notes.write("- A line from the scripted stand-in.\n")
    return say("I am a scripted stand-in, so I have only added a line to `NOTES.md`.")


SCENES = {
    "Round tax": rounding,
    "Add discount codes": discounts,
    "Show refunds": refunds,
    "Export invoices": export,
    "Do not do this yet": currencies,
    "off weekends": weekends,
    "test_is_due": weekends,
    "Speed up": profile,
    "old branches": clean_up,
}

if __name__ == "__main__":
    if "VINCENT_TASK_ID" not in os.environ:
        sys.exit(1)
    prompt = json.loads(sys.stdin.readline())["message"]["content"]
    emit(type="system", subtype="init", session_id=f"demo{os.getpid()}")
    said = next((scene for words, scene in SCENES.items() if words in prompt), anything)()
    steps = next(calls) + 1
    usage = {"stand-in": {"inputTokens": 9000 * steps, "outputTokens": 400 * steps}}
    emit(type="result", subtype="success", result=said, total_cost_usd=0.047 * steps, modelUsage=usage)
