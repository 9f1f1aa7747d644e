"""An invoice and its lines."""

from dataclasses import dataclass, field
from datetime import date, timedelta

from tally.money import formatted, percent_of

TAX_PERCENT = 19
DAYS_TO_PAY = 30


@dataclass
class Line:
    name: str
    cents: int
    quantity: int = 1


@dataclass
class Invoice:
    issued: date
    lines: list[Line] = field(default_factory=list)

    def subtotal(self):
        return sum(line.cents * line.quantity for line in self.lines)

    def tax(self):
        return percent_of(self.subtotal(), TAX_PERCENT)

    def total(self):
        return self.subtotal() + self.tax()

    def due(self):
        return self.issued + timedelta(days=DAYS_TO_PAY)

    def is_overdue(self, today):
        return today > self.due()

    def summary(self):
        return f"{len(self.lines)} lines, {formatted(self.total())}"
