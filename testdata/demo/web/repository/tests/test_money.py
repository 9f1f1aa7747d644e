from unittest import TestCase

from tally.money import formatted


class MoneyTest(TestCase):
    def test_groups_thousands(self):
        assert formatted(123456) == "$1,234.56"
