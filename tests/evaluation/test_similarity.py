import math
import re
import unicodedata

import pytest

import vsmcore as vsm

# The cosines with "cat" fall from "tiger" to "car".
WORDS = ["cat", "tiger", "score", "café", "car"]
VECTORS = vsm.Vectors(WORDS, [[1, 0], [9, 1], [2, 1], [1, 2], [-1, 1]])
PAIRS = "cat tiger 9.5\ncat score 6\ncafé cat 7.25\ncat car 1\ncat zebra 8\n"
# By Spearman's formula, from squared differences of rank that sum to 2 and to 8.
SCORE, OVERALL = 1 - 6 * 2 / (4 * 15), 1 - 6 * 8 / (5 * 24)


def rows(template, header=""):
    lines = (line.split() for line in PAIRS.splitlines())
    return header + "".join(template.format(*line, n=n) + "\n" for n, line in enumerate(lines))


AS_SAVED = {
    "clean": PAIRS,
    "tabs": rows("{}\t{}\t{}"),
    "Windows": "\ufeff" + rows("{},{},{}\r", "Word 1,Word 2,Human (mean)\r\n"),
    "CR": PAIRS.replace("\n", "\r"),
    "semicolons": rows("{};{};{}", "sep=;\nErstes;Zweites;Ähnlichkeit\n").replace(".", ","),
    "quoted": rows('"{}", "{}", "{}",', '"a", "b", "gold (0-10)",\n'),
    "capitals": PAIRS.upper(),
    "decomposed accents": unicodedata.normalize("NFD", PAIRS),
    "suffixes": rows("{}-n {}-j {}"),
    "capital suffixes": rows("{}_N {}_V {}"),
    "comments and blanks": rows("{}\t{}\t{}\n\t\t", "# Ratings of 2002\n\n"),
    "titles": rows("{},{},{}", "Pairs rated twice\n,,Values\nword1,word2,score\n"),
    "index": rows("{n},{},{},{}", ",word1,word2,similarity\n"),
    "index without header": rows("{n},{},{},{}"),
    "reversed": rows("{2},{1},{0}", "score,word2,word1\n"),
    "SimLex": rows("{}\t{}\tN\t{}\t{n}\tx", "word1\tword2\tPOS\tSimLex999\tconc(w1)\tnote\n"),
    "SimVerb": rows("{}\t{}\tV\t{}\tSYNONYMS"),
    "each rater": rows("{},{},{},{n},5", "Word 1,Word 2,Human (mean),1,2\n"),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_same_result_as_the_clean_file(evaluate, form):
    result = evaluate(VECTORS, AS_SAVED[form])
    assert (result.task, result.n_items, result.n_covered) == ("similarity", 5, 4)
    assert (result.score, result.overall_score) == pytest.approx((SCORE, OVERALL))


def test_coverage_is_shown_beside_both_scores(evaluate):
    result = evaluate(VECTORS, PAIRS)
    assert result.coverage == 0.8
    shown = "spearman 0.800 (-1.000 to 1.000) on 4 of 5 items (80.0%); 0.600 on all"
    assert str(result) == f"set.txt: {shown}"


def test_encoding(evaluate):
    assert evaluate(VECTORS, PAIRS, "cp1252").score == pytest.approx(SCORE)


def test_among_makes_later_keys_unknown(evaluate):
    result = evaluate(VECTORS, PAIRS, among=4)
    assert (result.n_covered, result.score) == (3, pytest.approx(0.5))


def test_the_first_of_the_keys_that_differ_in_case_is_used(evaluate):
    vectors = vsm.Vectors([word.title() for word in WORDS], VECTORS.matrix).add(["cat"], [[-1, 0]])
    assert evaluate(vectors, PAIRS).score == pytest.approx(SCORE)


def test_suffixes_stay_if_the_keys_have_them(evaluate):
    vectors = vsm.Vectors([f"{word}-n" for word in WORDS], VECTORS.matrix).add(["cat"], [[0, 1]])
    assert evaluate(vectors, rows("{}-n {}-n {}")).score == pytest.approx(SCORE)


def test_integer_keys(evaluate):
    vectors = vsm.Vectors([10, 20, 30], VECTORS.matrix[:3])
    result = evaluate(vectors, ",word1,word2,score\n0,10,20,5\n1,10,30,4\n2,0,1,3\n")
    assert (result.n_covered, result.score) == (2, pytest.approx(1))


@pytest.mark.parametrize("text", ["x y 1\nx z 2\n", "cat car 1\n", "cat car 1\ncat tiger 1\n"])
def test_no_correlation_is_nan_and_not_zero(evaluate, text):
    assert math.isnan(evaluate(VECTORS, text).score)


@pytest.mark.parametrize("header", ["", "word1,word2,score\n"])
@pytest.mark.parametrize("rating", ["NaN", "inf", "n/a", "#DIV/0!", "about 7", "7.5*", "?"])
def test_a_spoilt_first_rating_does_not_pass_for_a_header(evaluate, header, rating):
    message = f"line {2 if header else 1}: the rating {rating!r} is not a number"
    with pytest.raises(vsm.DataError, match=re.escape(message)):
        evaluate(VECTORS, rows("{},{},{}", f"{header}cat,car,{rating}\n"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n# Nothing\n", "is empty"),
        ("word1,word2,score\n", "line 1: no rated pairs"),
        ("cat car\n" + PAIRS, "line 1: expected 3 fields"),
        (PAIRS + "big cat car 2\n", "line 6: expected 3 fields"),
        (PAIRS + "cat car high\n", "line 6: the rating 'high'"),
        (rows("{},{},{}") + "Total,,31.75\n", "line 6: a word is missing"),
        (rows("{},{},{},{n}"), "cannot tell which column is the rating"),
        (rows("{n},{},{},{}", "word1,word2,score\n"), "line 2: 4 fields, but the header has 3"),
    ],
)
def test_faults_are_named(evaluate, text, message):
    with pytest.raises(vsm.DataError, match=rf"set\.txt.*{message}"):
        evaluate(VECTORS, text)
