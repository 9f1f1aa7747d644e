import random
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from cronsim import CronSim, CronSimError

from vincent.model.cron import Cron, time_zone

MONTHS = ["jan", "Feb", "MAR", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
DAYS = ["sun", "Mon", "TUE", "wed", "thu", "fri", "sat"]
# The eve of a change of the clocks: by an hour, by half an hour, and at midnight.
CHANGES = [
    ("America/New_York", "2027-03-13"),
    ("America/New_York", "2027-11-06"),
    ("Europe/Paris", "2027-03-27"),
    ("Europe/Paris", "2027-10-30"),
    ("Australia/Lord_Howe", "2027-04-03"),
    ("Australia/Lord_Howe", "2027-10-02"),
    ("America/Havana", "2027-03-13"),
    ("America/Havana", "2027-11-06"),
]


def field(rng, lowest, highest, names=()):
    def written(value):
        return names[value - lowest] if value - lowest < len(names) and rng.random() < 0.5 else str(value)

    def part():
        first, last = sorted(rng.sample(range(lowest, highest + 1), 2))
        span = f"{written(first)}-{written(last)}"
        return rng.choice([written(first), written(last), span, f"{span}/{rng.randint(1, 5)}"])

    return rng.choice(["*", f"*/{rng.randint(2, 6)}", part(), ",".join(part() for _ in range(3))])


def ours(text, start, zone, count):
    cron, times = Cron.parse(text), [start]
    for _ in range(count):
        times.append(cron.next_after(times[-1], zone))
    return times[1:]


def oracles(text, start, zone, count):
    times = CronSim(text, datetime.fromtimestamp(start, ZoneInfo(zone)))
    found = {}  # It gives the end of a jump once for each time that was skipped.
    while len(found) < count:
        found[next(times).timestamp()] = None
    return list(found)


def at(text, zone):
    return datetime.fromisoformat(text).replace(tzinfo=ZoneInfo(zone)).timestamp()


def test_seeded_expressions_come_when_the_oracle_says():
    rng = random.Random(19)
    for _ in range(400):
        ranges = [(0, 59), (0, 23), (1, 31), (1, 12, MONTHS), (0, 7, DAYS)]
        text = " ".join(field(rng, *each) for each in ranges)
        start, zone = rng.uniform(1.7e9, 1.9e9), rng.choice(["UTC", "Asia/Kathmandu"])
        try:
            expected = oracles(text, start, zone, 5)
        except CronSimError:
            with pytest.raises(ValueError, match="never comes"):
                Cron.parse(text)
        else:
            assert ours(text, start, zone, 5) == expected, text


@pytest.mark.parametrize(("zone", "eve"), CHANGES)
def test_times_across_daylight_saving_are_the_oracles(zone, eve):
    rng = random.Random(zone + eve)
    for _ in range(25):
        # The oracle takes any leading `*` to mean "follow the clock". Ours does so only for every hour.
        minutes = field(rng, 0, 59).replace("*", "0-59")
        hours = rng.choice(["*", "0", "1", "2", "0-3", "1,2,23", "0-23/2"])
        if hours == "*" and zone == "Australia/Lord_Howe":
            minutes = "*/10"  # The oracle steps by whole hours otherwise.
        text, start = f"{minutes} {hours} * * *", at(f"{eve} 22:00", zone) + rng.uniform(0, 3600)
        count = 6 * len(Cron.parse(text).minutes)
        assert ours(text, start, zone, count) == oracles(text, start, zone, count), text


@pytest.mark.parametrize(
    ("text", "start", "expected"),
    [
        ("30 2 * * *", "03-14T00:00-05:00", ["03-14T03:00-04:00", "03-15T02:30-04:00"]),
        ("*/20 2 * * *", "03-14T00:00-05:00", ["03-14T03:00-04:00", "03-15T02:00-04:00"]),
        ("30 1 * * *", "11-07T00:00-04:00", ["11-07T01:30-04:00", "11-08T01:30-05:00"]),
        ("30 1 * * *", "11-07T01:10-05:00", ["11-08T01:30-05:00"]),
        ("30 * * * *", "11-07T01:00-04:00", ["11-07T01:30-04:00", "11-07T01:30-05:00", "11-07T02:30-05:00"]),
        (
            "0 9 * * sat-sun",
            "01-01T00:00-05:00",
            ["01-02T09:00-05:00", "01-03T09:00-05:00", "01-09T09:00-05:00"],
        ),
        (" @Weekly\r\n", "01-01T00:00-05:00", ["01-03T00:00-05:00"]),
    ],
)
def test_a_named_zone_and_the_machines_own_give_the_same_times(text, start, expected, monkeypatch):
    start, *expected = (datetime.fromisoformat(f"2027-{each}").timestamp() for each in [start, *expected])
    assert ours(text, start, "America/New_York", len(expected)) == expected
    try:
        with monkeypatch.context() as patched:
            patched.setenv("TZ", "America/New_York")
            time.tzset()
            assert ours(text, start, None, len(expected)) == expected
    finally:
        time.tzset()


def test_the_rarest_day_is_found():
    assert ours("0 0 29 2 */7", at("2089-01-01", "UTC"), "UTC", 1) == [at("2128-02-29", "UTC")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "five fields.*has 0"),
        ("0 0 3 * * *", "five fields.*has 6"),
        ("@reboot", "one of @hourly"),
        ("60 * * * *", "minute: '60' is not from 0 to 59"),
        ("* 5-2 * * *", "hour: the range '5-2' runs backwards"),
        ("* * 0 * *", "day of the month: '0' is not from 1 to 31"),
        ("* * * june *", "month: 'june' is not from 1 to 12, or jan to dec"),
        ("* * * * 8", "day of the week: '8'"),
        ("*/0 * * * *", "minute: the step .* from 1 to 60"),
        ("*/90 * * * *", "minute: the step .* from 1 to 60"),
        ("5/10 * * * *", "needs a range, such as 5-59/10"),
        ("1,,2 * * * *", "minute: '' is not a value"),
        ("\u0663 * * * *", "minute: .* is not a value"),
        ("0 0 30 2 *", "never comes"),
        ("0 0 31 apr,jun */2", "never comes"),
        ("1," * 600 + "1 * * * *", "at most 1000"),
    ],
)
def test_a_mistake_is_refused_with_its_field_and_cause(text, message):
    with pytest.raises(ValueError, match=message):
        Cron.parse(text)


@pytest.mark.parametrize(
    "name", ["", "Mars/Olympus", "Europe", "../etc/passwd", "/etc/localtime", "a\0b", "x" * 5000]
)
def test_an_unknown_zone_is_refused(name):
    with pytest.raises(ValueError, match="time zone"):
        time_zone(name)
