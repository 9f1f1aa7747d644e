"""Small conversions of users' text."""

import pytest

from vincent.model.text import last_bytes, literal_template, one_line, slug, suggestion


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("  Add a --json flag! ", "add-a-json-flag"),
        ("Größe ändern", "grosse-andern"),
        ("日本語", ""),
        ("a" * 39 + " b", "a" * 39),
    ],
)
def test_a_slug_is_short_plain_words(text, expected):
    assert slug(text) == expected


def test_one_line_has_no_control_characters_and_no_half_characters():
    assert one_line(" a\n\tb\x1b[2J\x9b ", 99) == "a b[2J"
    assert one_line("ééé", 5) == "éé"


def test_last_bytes_cuts_between_characters():
    assert last_bytes("aééé", 5) == "éé"


def test_text_without_a_tag_is_its_own_template():
    assert literal_template('${#a} {b} "c"') == '${#a} {b} "c"'


def test_only_a_near_word_is_suggested():
    assert suggestion("promt", ["run", "prompt"]) == "; did you mean 'prompt'?"
    assert suggestion("zebra", ["run", "prompt"]) == ""
