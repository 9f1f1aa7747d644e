"""Durations and sizes."""

import random

import pytest

from vincent.model.units import Duration, Size, timestamp


@pytest.mark.parametrize(
    ("text", "seconds", "printed"),
    [
        ("0", 0, "0s"),
        ("250ms", 0.25, "250ms"),
        ("90s", 90, "1m30s"),
        ("1h 30M", 5400, "1h30m0s"),
        ("1.5h", 5400, "1h30m0s"),
        ("14d", 14 * 86400, "336h0m0s"),
        ("59.9999s", 60, "1m0s"),
    ],
)
def test_a_duration_is_read_and_printed(text, seconds, printed):
    assert (Duration.parse(text), str(Duration.parse(text))) == (seconds, printed)


@pytest.mark.parametrize("text", ["", "45", "-1s", "1w", "s", "1e3s", "1h30", "१s", "3651d", "9" * 400 + "s"])
def test_what_is_no_duration_is_refused(text):
    with pytest.raises(ValueError, match="must be"):
        Duration.parse(text)


def test_any_duration_comes_back_from_its_text():
    chance = random.Random(1)
    for _ in range(3000):
        units = chance.sample(["d", "h", "m", "s", "ms"], chance.randint(1, 3))
        duration = Duration.parse(
            "".join(f"{chance.uniform(0, 99):.{chance.randint(0, 6)}f}{it}" for it in units)
        )
        assert Duration.parse(str(duration)) == duration


def test_a_size_counts_in_1024s():
    assert [Size.parse(text) for text in ("4096", "2kb", "1.5 MiB", "1G")] == [4096, 2048, 3 * 2**19, 2**30]
    with pytest.raises(ValueError, match="such as"):
        Size.parse("lots")


def test_a_timestamp_is_utc_in_whole_seconds():
    assert timestamp(86400.9) == "1970-01-02T00:00:00Z"
