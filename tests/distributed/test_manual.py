import pytest


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_examples_run(run_page):
    assert run_page("docs/distributed.md") > 0
