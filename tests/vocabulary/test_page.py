from table import PAGE, page


def test_the_page_lists_the_table_as_it_is():
    assert PAGE.read_text() == page(), "run `make refresh`"
