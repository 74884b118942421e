from tests.promises import surface


def test_no_public_name_or_argument_has_gone():
    assert surface.broken_promises("torch", surface.names_in(".torch")) == []
