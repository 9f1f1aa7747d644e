import json
import re
import subprocess

import pytest

from tests.support.daemon import Daemon
from tests.support.steps import command
from vincent.ops import crontab

THEIRS = b"MAILTO=me\r\n\n# caf\xe9  \n*/5 * * * * date +\\%s\n"


@pytest.fixture(autouse=True)
def table(site, stand_in):
    stand_in(
        "crontab",
        """case $1 in
            -l) [ -e ~/table ] || { echo "no crontab for tester" >&2; exit 1; }; cat ~/table ;;
            -) cat >~/table ;;
        esac""",
    )
    return site.home / "table"


def job(lines):
    (line,) = (it for it in lines.splitlines() if not it.startswith("#"))
    return line.split(" ", 5)[5]


def as_cron_reads(text, escapable="%"):
    """The command ends at a bare %, and an escaped one loses its backslash."""
    text = re.match(r"(?:\\.|[^%])*", text)[0]
    return re.sub(r"\\(.)", lambda it: it[1] if it[1] in escapable else it[0], text)


def test_the_line_starts_the_daemon_and_does_the_chores_in_silence_from_a_bare_environment(vincent, tmp_path):
    odd = Daemon(tmp_path / "it's 100% $odd")
    shelf = odd.home / "back ups %Y"
    directories = ("--config-dir", odd.config_dir, "--data-dir", odd.data_dir)
    lines = vincent("cron", "print", "--backup-dir", shelf, "--keep", 1, "--archive-after", 0, *directories)[
        1
    ]

    def night():
        env = {"HOME": str(odd.home), "PATH": "/usr/bin:/bin"}
        done = subprocess.run(
            ["sh", "-c", as_cron_reads(job(lines))], env=env, capture_output=True, text=True
        )
        return done.returncode, done.stdout, done.stderr

    try:
        assert night() == (0, "", "")
        (first,) = shelf.iterdir()
        task = odd.run(command("the-users-path", "command -v crontab"))
        assert task["steps"][0]["result_summary"].strip() == str(tmp_path.resolve() / "site/bin/crontab")
        (odd.data_dir / "transcripts/99").mkdir()

        assert night() == (0, "", "")

        assert [it != first for it in shelf.iterdir()] == [True]
        assert (odd.task(task["id"])["state"], odd.get("/info")["orphans"]) == ("archived", 0)

        (odd.data_dir / "transcripts/99").mkdir()
        code, _, complaint = vincent(
            "cron", "run", "--quiet", "--backup-dir", odd.data_dir / "token", *directories
        )
        assert (code, "cannot make the directory" in complaint, odd.get("/info")["orphans"]) == (1, True, 0)
    finally:
        odd.close()


@pytest.mark.parametrize("escapable", ["%", "%\\", ""], ids=["cronie", "debian", "busybox"])
def test_any_text_reaches_the_command_as_it_was(vincent, escapable):
    words = ["a b", "50%", "%%", "\\%", "a\\\\b\\", "it's", "$(id) `id` #", "é", ""]
    lines, _ = crontab.block(3, 30, ["printf", "%s\\n", *words])

    printed = subprocess.check_output(["sh", "-c", as_cron_reads(job(lines), escapable)], text=True)
    assert printed.splitlines() == words


@pytest.mark.parametrize("theirs", [THEIRS, THEIRS + b"# no newline", b""])
def test_installing_twice_and_uninstalling_leaves_the_users_lines_as_they_were(vincent, table, theirs):
    if theirs:
        table.write_bytes(theirs)
    assert vincent("cron", "status")[0] == 1
    assert vincent("cron", "install", "--backup-dir", "~/first", "--quiet") == (0, "", "")
    table.write_bytes(table.read_bytes().replace(b"# END vincent\n", b"# END vincent\n@daily later\n"))

    assert vincent("cron", "install", "--backup-dir", "~/second", "--at", "4:05")[0] == 0

    code, printed, _ = vincent("cron", "status", "--json")
    assert (code, table.read_bytes().count(b"cron run")) == (0, 1)
    assert re.search(r"^5 4 \* \* \* .*/second ", json.loads(printed)["crontab"], re.MULTILINE)
    assert vincent("cron", "uninstall")[0] == 0
    assert table.read_bytes().replace(b"@daily later\n", b"", 1) == theirs
    assert b"@daily later\n" in table.read_bytes()


def test_what_is_refused_leaves_the_crontab_alone(vincent, table, stand_in):
    def refusal(*arguments):
        before = table.read_bytes()
        code, _, complaint = vincent("cron", "install", "--backup-dir", *arguments)
        assert (code, table.read_bytes()) == (1, before)
        return complaint

    table.write_bytes(THEIRS)
    assert "24-hour clock" in refusal("~/b", "--at", "25:00")
    assert "at least 1" in refusal("~/b", "--keep", "0")
    assert "cannot hold" in refusal("~/b\n* * * * * boom")
    assert "too long" in refusal("~/" + "b/" * 500)
    assert "cannot make" in refusal("~/table")
    table.write_bytes(b"# BEGIN vincent\n" + THEIRS)
    assert "crontab -e" in refusal("~/b")
    stand_in("crontab", '[ "$1" = - ] && cat >~/table || { echo "Permission denied" >&2; exit 1; }')
    assert "Permission denied" in refusal("~/b")


def test_a_long_path_is_cut_to_fit_with_a_warning(site, vincent, monkeypatch):
    many = [site.home / f"{n}{'x' * 100}" for n in range(12)]
    for directory in many:
        directory.mkdir()
    monkeypatch.setenv("PATH", ":".join(map(str, (*many, "/usr/bin"))))

    _, lines, warning = vincent("cron", "print", "--backup-dir", "/b")

    assert len(job(lines)) < 1000
    assert re.search(f"PATH={many[0]}.*:/usr/bin ", lines)
    assert str(many[-1]) in warning
