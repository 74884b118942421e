import pytest


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_examples_run(run_page):
    assert run_page("docs/torch.md") > 0
