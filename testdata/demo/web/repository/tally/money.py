"""Amounts of money, in whole cents."""


def percent_of(cents, percent):
    return int(cents * percent / 100)


def formatted(cents):
    return f"${cents / 100:,.2f}"
