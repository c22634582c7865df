import random

import pytest

from ramify.files.documents import Block
from ramify.recall.passages.quotes import QuoteFinder


def found(quote, text):
    result = QuoteFinder("source", [Block(text)]).find(quote)
    return result and result.text


@pytest.mark.parametrize(
    ("quote", "own"),
    [
        ("the OFFICE  is\nopen", "The office is\xa0open"),
        ("the oﬃce ﬁled", "the office filed"),
        ('it\'s "final" - really', "It’s “final”—really"),
        ("10-20 days -- or -5%", "10–20 days — or −5 %"),
        ("wait... go", "wait… go"),
        ("cafe\u0301 re\xadfund", "Café refund"),
        ("'in 2020' only", "“in 2020” only"),
        ('"Fees are due."', "Fees are due"),
        ('a "firm" offer', "a ``firm'' offer"),
        ("5kg", "5 kg"),
        ("倉庫は 春に", "倉庫は春に"),
    ],
)
def test_spelling_may_differ_and_the_sources_own_comes_back(quote, own):
    assert found(quote, f"Before. {own} and after.") == own


@pytest.mark.parametrize(
    ("quote", "text"),
    [
        ("within 30 days", "within 14 days"),
        ("is refundable", "is not refundable"),
        ("refundable fees", "non-refundable fees"),
        ("legal use", "illegal use"),
        ("you can", "you can’t"),
        ("now here", "nowhere"),
        ("were done", "we're done"),
        ("re-sign", "resign"),
        ("die Masse", "die Maße"),
        ("costs 15", "costs 150"),
        ("costs 15.", "costs 15.5"),
        ("costs 1,250", "costs 1.250"),
        ("costs 1 250", "costs 1250"),
        ("5 percent", "2.5 percent"),
        ("5 percent", "by .5 percent"),
        ("5 percent", "by -5 percent"),
        ("5 lost", "was −$5 lost"),
        ("$5 lost", "was −$5 lost"),
        ("net - 5", "net -5"),
        ("20 days", "10–20 days"),
        ("250 vans", "sold 1 250 vans"),
        ("sold 1", "sold 1 250 vans"),
        ("2 cup", "1/2 cup"),
        ("106 vans", "10⁶ vans"),
        ("about 10", "about 10⁶"),
        ("rose 5", "rose 5%"),
        ("a 6' pipe", 'a 6" pipe'),
        ("it is 6'", 'it is 6" long'),
        ("$5", "€5"),
        ("x < 5", "x > 5"),
        ("五日", "十五日"),
        ("fees ... due", "fees are not due"),
        ("", "anything"),
        ("...", "wait..."),
    ],
)
def test_other_words_or_figures_never_match(quote, text):
    assert found(quote, text) is None


def test_a_later_whole_occurrence_is_found_and_may_cross_pages():
    blocks = [Block("It is non-refundable in May.", 1), Block("It is Refundable", 2), Block("in May.", 3)]
    quote = QuoteFinder("source", blocks).find("refundable in may")
    assert (quote.text, quote.page) == ("Refundable\n\nin May", 2)


def test_any_run_of_words_is_found_and_none_with_a_character_changed():
    chance = random.Random(2)
    vocabulary = [
        "van",
        "Depot,",
        "12",
        "3.50",
        "-7",
        "it's",
        "(north)",
        "long-term",
        "été",
        "$40",
        "9%",
        "end.",
    ]
    for _ in range(300):
        words = chance.choices(vocabulary, k=30)
        start = chance.randrange(25)
        own = " ".join(words[start : start + 5])
        assert found(own.upper().replace(" ", " \n"), " ".join(words)) == own
        at = chance.choice([n for n, character in enumerate(own) if character.isalnum()])
        assert found(own[:at] + chance.choice("8z") + own[at + 1 :], " ".join(words)) is None
