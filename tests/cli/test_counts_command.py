from pathlib import Path

import pytest

import vsmcore as vsm
from tests.counting.test_counts import PARSE
from tests.samples import topic_purity


def test_counts_are_kept_and_weighted_again(cli):
    assert "80 words, dimension 8" in cli.out(
        "train counts topics.txt -o svd.vec --dim 8 --window 2 --save-counts counts.vsm"
    )
    assert topic_purity(vsm.load("svd.vec")) == 1
    assert cli.json("info counts.vsm")["n_pairs"] == 800
    cli.out("train counts counts.vsm -o sparse.sm --reduction none --weighting lmi")
    assert cli.out("nearest sparse.sm t3w0 -k 9 --measure js").count("t3w") >= 9
    assert cli.out("nearest sparse.sm t3w0 -k 9 --contexts").count("t3w") >= 9


def test_dependency_contexts(cli):
    Path("a.conllu").write_text(PARSE)
    options = "--context dependency --lowercase --min-count 1 --reduction none"
    cli.out(f"train counts a.conllu -o arcs.vsm {options}")
    assert vsm.load("arcs.vsm").vectors.strongest_contexts("CATS")[0][0] == "nsubj<chase"


def test_evaluate_runs_every_set_that_suits_the_model(cli, real_data):
    vsm.composition.Additive().fit("royal.vec").save("added.vsm")
    tasks = [
        {result["task"] for result in cli.json(f"evaluate {name}")}
        for name in ("royal.vec", "added.vsm")
    ]
    assert tasks == [{"similarity", "analogy", "synonyms", "categories", "preference"}, {"phrases"}]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o a.vec --reduction none", "will be sparse"),
        ("-o a.vsm --save-counts a.vsm", "would replace"),
        ("-o a.vsm --memory lots", "such as 500M"),
    ],
)
def test_errors(cli, options, message):
    assert message in cli.error(f"train counts topics.txt {options}")
