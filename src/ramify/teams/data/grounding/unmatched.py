"""The words of a question that nothing in the data accounts for."""

from collections.abc import Iterable

from ramify.words import FUNCTION_WORDS, mention, split, stem, stems

_ASKING = stems(
    """show list give find return tell display get provide count compute calculate report sort
    sorted order ordered rank group compare break down please want know need see let number
    total sum average mean median maximum minimum max min most least many much more less fewer
    fewest greater greatest highest lowest higher lower largest smallest larger smaller biggest
    bigger best worst top bottom first last latest earliest recent recently common commonly
    frequent frequently popular often different distinct unique same other only just exactly
    ever never always above below over under between before after during since until within
    without along together across among out up ascending descending increasing decreasing
    alphabetical alphabetically reverse lexicographical percent percentage share ratio rate
    difference change grew grow growth rose rise fell fall drop trend increase decrease overall
    day daily week weekly month monthly quarter quarterly year yearly annual date time today
    yesterday january february march april may june july august september october november
    december zero one two three four five six seven eight nine ten once twice multiple several
    single name id detail information info record row value kind type amount data table
    correspond corresponding associated related belong contain include including having make
    made use used using named called equal start end begin like such well except will should
    could being sell sold buy bought spend spent pay paid earn live own take took hold held unit
    why don didn doesn isn aren haven add added instead rather split""",
)


def unmatched_words(question: str, known: Iterable[str]) -> list[str]:
    """`known` are the names of tables and columns, the values that were found, and the user's notes."""
    vocabulary = {word for text in known for word in stems(text)}
    return [
        word
        for word in dict.fromkeys(split(question))
        if word.isalpha() and len(word) > 2 and word not in FUNCTION_WORDS and stem(word) not in _ASKING
        if not any(mention(name, {stem(word)}) for name in vocabulary)
    ]
