import hashlib
import re
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vsmcore.text.tokenizer import Tokenizer

ROOT = Path(__file__).parents[2]
WORDS = Tokenizer("words")
FAMILY = "👨\u200d👩\u200d👧"
SCOTLAND = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
KEYCAP = "\ufe0f\u20e3"

# The reference is one regular expression, over this alphabet and ASCII.
LETTER = "A-Za-z_éÉßяΣ한क½ع"
DIGIT = "0-9٣"
MARK = "\u0301\u093f\u0e31\u20e3\u3099"
INVISIBLE = "\u200c\u200d\ufe0f\xad\U000e0067"
UNSPACED = "中あカーก𠀀"
FLAG = "🇩🇪"
SKIN = "🏽"
WIDE_SYMBOL = "€😀👩❤↔\U0001fae0\ue000" + FLAG + SKIN
WIDE_PUNCTUATION = "\u2019“。…—\u066b\u066c"
WIDE_SPACE = "\x85\xa0\u2003\u2028\u3000\u200b\u200e\ufeff"
SPACE = "\0- \x7f" + WIDE_SPACE

MARKS = f"[{MARK}{INVISIBLE}]*"
IS_KEYCAP = "[0-9#*]\ufe0f?\u20e3"
ALPHANUMERIC = f"(?!{IS_KEYCAP})[{LETTER}{DIGIT}]"
RUN_ENDS = f"(?!{ALPHANUMERIC}|[{MARK}{INVISIBLE}])"
RUN = f"(?:{ALPHANUMERIC}{MARKS})+{RUN_ENDS}"
WORD = f"{RUN}(?:(?:['\u2019]|(?<=[{DIGIT}])[.,\u066b\u066c](?=[{DIGIT}])){RUN})*"
LABELS = rf"{RUN}(?:[.-]{RUN}){{0,14}}\."
EMAIL = f"{RUN}(?:[.+%'-]{RUN}){{0,15}}@{LABELS}(?=[{LETTER}]){RUN}"
HOST = f"{LABELS}(?:(?i:com|edu|gov|io|net|org|uk){RUN_ENDS}|[A-Za-z]{{2,3}}(?=/))"
SYMBOL = f"[$+<=>^`|~{WIDE_SYMBOL}]"
URL_TAIL = (
    f'(?:(?<![A-Za-z0-9])[{UNSPACED}]|[^{SPACE}<>"`{{}}{UNSPACED}{WIDE_SYMBOL}{WIDE_PUNCTUATION}])*'
)
TOKEN = re.compile(
    "|".join(
        [
            IS_KEYCAP + MARKS,
            EMAIL,
            rf"(?P<url>[A-Za-z]+://|(?i:www)\.(?={ALPHANUMERIC})|{HOST}(?=/))",
            HOST,
            WORD,
            f"(?<![{UNSPACED}])[#@](?:{WORD}|[{UNSPACED}]{MARKS})+",
            f"[#@]{WORD}",
            rf"(?<![^{SPACE}])\.(?=[{DIGIT}]){WORD}",
            "(?i:<unk>|<s>|</s>)",
            f"(?:[{FLAG}]{{2}}|{SYMBOL})(?:[{MARK}{INVISIBLE}{SKIN}]|(?<=\u200d){SYMBOL})*",
            f"[^{SPACE}{INVISIBLE}]{MARKS}",
        ]
    )
)


def url_tail(text, start):
    tail = re.compile(URL_TAIL).match(text, start)[0]
    for end in range(len(tail)):
        if sum(map(tail[: end + 1].count, ")]")) > sum(map(tail[: end + 1].count, "([")):
            tail = tail[:end]
            break
    return tail.rstrip(".,;:!?'*([")


def reference_words(text):
    tokens = []
    end = 0
    while found := TOKEN.search(text, end):
        end = found.end()
        if found["url"] and (tail := url_tail(text, end)):
            end += len(tail)
        elif found["url"]:
            end = re.compile(WORD).match(text, found.start()).end()
        tokens.append(text[found.start() : end])
    return tokens


ALPHABET = [
    *map(chr, range(1, 128)),
    *"éÉßяΣ한क½ع٣",
    *(MARK + INVISIBLE + UNSPACED + WIDE_SYMBOL + WIDE_PUNCTUATION + WIDE_SPACE),
]
FRAGMENTS = [
    *["a", "bc", "Don", "1", "23", "中", "😀", "\u200d", KEYCAP, "\u0301", "🇩", "🇪", "🏽"],
    *"  ..--@@#',/():",
    *["wWw.", ".Org", "<UNK>"],
    *["http://", "www.", ".com", ".ly/", "a.io", "x@y.z", "<unk>", "</s>", "a." * 14, "z" * 60],
]
pieces = st.sampled_from(FRAGMENTS)
untidy_texts = st.lists(pieces | pieces | st.sampled_from(ALPHABET), max_size=60).map("".join)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Hi, @sam don't miss #Rome http://a.io/x", "Hi , @sam don't miss #Rome http://a.io/x"),
        ("It\u2019s O'Neil's 90's 'rock'", "It\u2019s O'Neil's 90's ' rock '"),
        ("$1,234.50, 3.14. .5 v1.2.3 a.5", "$ 1,234.50 , 3.14 . .5 v1.2.3 a . 5"),
        (
            "new_york well-known and/or wait...no?!",
            "new_york well - known and / or wait . . . no ? !",
        ),
        ("#one#two C# @a_b: #東京 # @", "#one #two C # @a_b : #東京 # @"),
        ("(see https://a.io/x?y=1&z=2#top).", "( see https://a.io/x?y=1&z=2#top ) ."),
        (
            "http://w.org/Go_(game), [a](http://b.c)",
            "http://w.org/Go_(game) , [ a ] ( http://b.c )",
        ),
        ("www.a.de. bit.ly/x! bbc.co.uk done.Next", "www.a.de . bit.ly/x ! bbc.co.uk done . Next"),
        (
            "请看http://a.io/x了解 http://a.jp/東京。",
            "请 看 http://a.io/x 了 解 http://a.jp/東京 。",
        ),
        ("<j.o'neil+x@mail.a-b.co.uk>. 5@3.50", "< j.o'neil+x@mail.a-b.co.uk > . 5 @3.50"),
        (f"I❤\ufe0fit👍🏽👍{FAMILY}{SCOTLAND}", f"I ❤\ufe0f it 👍🏽 👍 {FAMILY} {SCOTLAND}"),
        (f"🇩🇪🇫🇷🇮 top1{KEYCAP}2{KEYCAP}#{KEYCAP}", f"🇩🇪 🇫🇷 🇮 top 1{KEYCAP} 2{KEYCAP} #{KEYCAP}"),
        ("so\U0001fae0\U0001faf6🏽hot", "so \U0001fae0 \U0001faf6🏽 hot"),  # Later than Unicode 13.
        ("cafe\u0301! हिन्दी। می\u200cروم", "cafe\u0301 ! हिन्दी । می\u200cروم"),
        ("a\xa0b\u3000c\u200bd\u2028e\u200e \ufe0f", "a b c d e"),
        (
            "我爱NLP。コーヒー2杯 กินข้าว 한국어 말",
            "我 爱 NLP 。 コ ー ヒ ー 2 杯 กิ น ข้ า ว 한국어 말",
        ),
        ("<s> a <unk>, <b> </s>", "<s> a <unk> , < b > </s>"),
    ],
)
def test_examples(text, tokens):
    assert WORDS.tokenize(text) == tokens.split(" ")


@settings(max_examples=1000)
@given(untidy_texts)
def test_the_rules_match_the_reference(text):
    assert WORDS.tokenize(text) == reference_words(text)


def visible(text):
    """Later versions of Unicode add characters to these categories, but none to the tables."""
    return [
        character
        for character in text
        if unicodedata.category(character) not in ("Cc", "Cf", "Zs", "Zl", "Zp")
        and not re.search("VARIATION SELECTOR|GRAPHEME JOINER", unicodedata.name(character, ""))
    ]


@given(untidy_texts | st.text(st.characters(codec="utf-8")))
def test_nothing_visible_is_dropped(text):
    tokens = WORDS.tokenize(text)
    assert visible("".join(tokens)) == visible(text)
    assert all(token.split() == [token] for token in tokens)


def test_every_character_splits_as_it_always_has():
    """Saved models depend on it. Each class of character gives other tokens in this frame."""
    characters = [chr(code) for code in range(sys.maxunicode + 1) if not 0xD800 <= code < 0xE000]
    digest = hashlib.sha256()
    for start in range(0, len(characters), 1 << 14):
        text = " ".join(f"{c}a{c}.1#{c}🏽" for c in characters[start : start + (1 << 14)])
        digest.update(" ".join(WORDS.tokenize(text)).encode())
    assert digest.hexdigest()[:16] == "32a11f6b3e6508a1"


@pytest.mark.skipif(unicodedata.unidata_version != "13.0.0", reason="needs Python 3.10's Unicode")
def test_the_tables_are_what_the_script_writes():
    written = subprocess.check_output([sys.executable, ROOT / "tools/unicode_tables.py"])
    assert written == (ROOT / "csrc/text/unicode_tables.h").read_bytes()


@pytest.mark.parametrize(
    ("unit", "count"), [("a.", 2), ("a-", 2), ("a@", 1), ("a://(", 0), ("(", 1), ("a'", 0)]
)
def test_a_long_stretch_without_spaces_is_not_read_again_and_again(unit, count):
    """Quadratic work on this much text would not end."""
    tokens = WORDS.tokenize(unit * 500_000)
    assert "".join(tokens) == unit * 500_000
    assert len(tokens) // 500_000 == count


@pytest.mark.parametrize(
    "text",
    [
        "Hi, @sam: don't miss #Rome (it's 3.5 km away)! Really?",
        "She said \"no, thanks\" and left... 'Why?' he asked.",
        "A well-known fact: 50% of $20 is $10, at 10:30 and/or later.",
        "„Ja“, sagte er. ¿Qué? “Fine.”",
        "我爱北京。你呢\uff1f「はい」、コーヒー",
        "See http://a.io/x. Or me@a.io, 👍🏽 thanks",
    ],
)
def test_detokenize_gives_tidy_text_back(text):
    assert WORDS.detokenize(WORDS.tokenize(text)) == text


@pytest.mark.parametrize(
    ("tokens", "text"),
    [
        ([], ""),
        (["3", ".", "5"], "3. 5"),
        (["#", "a"], "# a"),
        (["http://a.io", "/", "x"], "http://a.io /x"),
        (["a", "", "<unk>", "."], "a <unk>."),
    ],
)
def test_detokenize_keeps_tokens_apart(tokens, text):
    assert WORDS.detokenize(tokens) == text
