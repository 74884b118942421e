from tests.promises import surface


def test_no_public_name_or_argument_has_gone():
    assert surface.broken_promises("distributed", surface.names_in(".distributed")) == []
