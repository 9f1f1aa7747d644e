import unittest

from slugify import slugify


class Slugify(unittest.TestCase):
    def test_joins_words(self):
        assert slugify("Hello World") == "hello-world"

    def test_drops_punctuation(self):
        assert slugify("Ready, set, go!") == "ready-set-go"
