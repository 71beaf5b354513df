from crawler.browser.routes import Routes


def test_a_parameter_that_repeats_the_query_is_taken_out():
    routes = Routes()
    routes.compare(["/#/a?mark=oak", "/#/b?mark=oak"])
    routes.compare(["/#/a?mark=elm", "/#/c?mark=elm"])
    assert routes.without_query("/#/a?mark=elm", "elm") == "/#/a"


def test_an_id_that_happens_to_equal_the_query_stays():
    routes = Routes()
    routes.compare(["/#/a?id=b&mark=oak", "/#/a?id=c&mark=oak"])
    assert routes.without_query("/#/a?id=c&mark=c", "c") == "/#/a?id=c"
