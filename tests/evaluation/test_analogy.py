import math

import pytest

import vsmcore as vsm

WORDS = ["man", "king", "woman", "queen", "apple"]
MATRIX = [[1, 0, 0], [1, 0, 1], [0, 1, 0], [0, 1, 1], [1, 1, -2]]
VECTORS = vsm.Vectors(WORDS, MATRIX)
RIGHT, WRONG, UNKNOWN = "man king woman queen\n", "man king woman apple\n", "man king cow bull\n"
QUESTIONS = RIGHT + WRONG + "woman queen man king\n" + UNKNOWN


def rows(template, header=""):
    lines = (line.split() for line in QUESTIONS.splitlines())
    return header + "".join(template.format(*line, n=n) + "\n" for n, line in enumerate(lines))


AS_SAVED = {
    "clean": QUESTIONS,
    "Windows": "\ufeff" + rows("{}\t{}\t{}\t{}\r"),
    "semicolons": rows("{};{};{};{};", "Word 1;Word 2;Word 3;Result;\n"),
    "letters": rows("{},{},{},{}", "a,b,c,d\n"),
    "starred letters": rows("{} {} {} {}", "a a* b b*\n"),
    "capitals": QUESTIONS.upper(),
    "suffixes": rows("{}-n {}-n {}-n {}-n"),
    "title": rows("{},{},{},{}", "Royalty\n\nword1,word2,word3,word4\n"),
    "index": rows("{n},{},{},{},{},{n}.5", ",word1,word2,word3,target,weight\n"),
    "reversed": rows("{3},{2},{1},{0}", "answer,w3,w2,w1\n"),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_same_result_as_the_clean_file(evaluate, form):
    result = evaluate(VECTORS, AS_SAVED[form])
    assert (result.task, result.n_items, result.n_covered) == ("analogy", 4, 3)
    assert (result.score, result.overall_score) == (2 / 3, 2 / 4)


@pytest.mark.parametrize(
    "text",
    [
        f": kings and queens\n{RIGHT}{WRONG}:cattle\n{UNKNOWN}",
        "type;word1;word2;word3;target\n"
        + "".join(f"kings and queens;{line.replace(' ', ';')}" for line in (RIGHT, WRONG))
        + f"cattle;{UNKNOWN.replace(' ', ';')}",
    ],
)
def test_sections(evaluate, text):
    sections = evaluate(VECTORS, text).sections
    assert list(sections) == ["kings and queens", "cattle"]
    royal, cattle = sections.values()
    assert (royal.score, royal.n_items, cattle.coverage, cattle.overall_score) == (0.5, 2, 0, 0)
    assert math.isnan(cattle.score)


@pytest.mark.parametrize("method", ["add", "mul"])
@pytest.mark.parametrize("answer", ["queen", "twin"])
def test_a_tie_earns_nothing_whichever_is_listed_first(evaluate, method, answer):
    vectors = VECTORS.add(["twin"], [VECTORS["queen"]])
    assert evaluate(vectors, f"man king woman {answer}\n", method=method).score == 0


def test_other_cases_of_the_given_words_are_not_answers(evaluate):
    given = ["Man", "KING", "King", "Woman", "WOMAN"]
    assert evaluate(VECTORS.add(given, [[-0.3, 1, 0.7]] * 5), RIGHT).score == 1


def test_another_case_of_the_answer_is_right(evaluate):
    vectors = vsm.Vectors(["QUEEN", *WORDS], [[0, -1, -1], *MATRIX])
    assert evaluate(vectors, RIGHT).score == 1


def test_among_limits_both_answers_and_questions(evaluate):
    vectors = VECTORS.add(["better"], [[-0.3, 1, 0.7]])
    assert evaluate(vectors, RIGHT).score == 0
    result = evaluate(vectors, RIGHT + WRONG, among=4)
    assert (result.score, result.n_covered) == (1, 1)


def test_only_the_first_30000_keys_count_by_default(evaluate):
    vectors = vsm.Vectors(map(str, range(29_997)), [MATRIX[4]] * 29_997).add(WORDS, MATRIX)
    assert evaluate(vectors, RIGHT).n_covered == 0
    assert evaluate(vectors, RIGHT, among=30_001).score == 1


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ([10, 20, 30, 40, 50], "30 40 10 20\n10 20 30 40\n"),
        (["w1", "w2", "w3", "w4", "w5"], "w1 w2 w3 w5\nw3 w4 w1 w2\nw1 w2 w3 w4\n"),
        (list("abcde"), "a b c d\nc d a b\n"),
    ],
)
def test_questions_that_look_like_ratings_or_headers(evaluate, keys, text):
    result = evaluate(vsm.Vectors(keys, MATRIX), text)
    assert (result.n_covered, result.score) == (text.count("\n"), 2 / text.count("\n"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (QUESTIONS + "man king woman\n", "line 5: expected four words"),
        (QUESTIONS + "old " + RIGHT, "line 5: expected four words"),
        (rows("{},{},,{}"), "line 1: expected four words"),
        (rows("royal {} {} {} {}"), "line 1: with more than four columns"),
        ("word1,word2,word3,word4\n", "line 1: no questions"),
    ],
)
def test_faults_are_named(evaluate, text, message):
    with pytest.raises(vsm.DataError, match=rf"set\.txt, {message}"):
        evaluate(VECTORS, text)
