from datetime import date
from unittest import TestCase

from tally.invoice import Invoice, Line

MAY = date(2026, 5, 1)


class InvoiceTest(TestCase):
    def test_adds_tax(self):
        invoice = Invoice(MAY, [Line("Tea", 500, 2)])
        assert invoice.total() == 1190

    def test_is_due_in_thirty_days(self):
        assert Invoice(MAY).due() == date(2026, 5, 31)

    def test_an_empty_invoice_is_free(self):
        assert Invoice(MAY).total() == 0
