"""A source that is given as a request copied from a browser."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.errors import SettingsError
from crawler.settings.curl import read_curl
from crawler.settings.load import load_source

URL = "https://example.org/api?f[a]=b%20c&n=1"
BODY = '{"q":"it\'s 100%a é! $x","say":"\\"hi\\""}\n'
COPIES = {
    "Chrome": r"""curl 'https://example.org/api?f\[a\]=b%20c&n=1' \
  -H 'accept: */*' \
  -b 'sid=a1b2c3d4e5f6g7' \
  -H 'sec-ch-ua: "Chromium";v="140"' \
  -H 'user-agent: Mozilla/5.0 (X11)' \
  --data-raw $'{"q":"it\'s 100%a é\u0021 $x","say":"\\"hi\\""}\n' \
  --insecure""",
    "Firefox": r"""curl 'https://example.org/api?f[a]=b%20c&n=1' --globoff --compressed -X POST """
    r"""-H 'User-Agent: Mozilla/5.0' -H 'Accept: */*' -H 'Cookie: sid=a1b2c3d4e5f6g7' -H 'X-No;' """
    r"""--data-raw $'{"q":"it\'s 100%a \xe9\041 $x","say":"\\"hi\\""}\n'""",
    "Chrome on Windows": r"""curl ^"https://example.org/api?f^\[a^\]=b^%^20c^&n=1^" ^
  -H ^"accept: */*^" ^
  -b ^"sid=a1b2c3d4e5f6g7^" ^
  -H ^"sec-ch-ua: ^\^"Chromium^\^";v=^\^"140^\^"^" ^
  --data-raw ^"^{^\^"q^\^":^\^"it's 100^%^a ^é^! ^$x^\^",^\^"say^\^":"""
    r"""^\^"^\^\^\^"hi^\^\^\^"^\^"^}^

^"
""",
    "Firefox on Windows": r"""curl.exe ^"https://example.org/api?f^[a^]=b^%^20c&n=1^" ^
  -X POST ^
  -H ^"Accept: */*^" ^
  -H ^"Cookie: sid=a1b2c3d4e5f6g7^" ^
  --data-raw ^"{\"q\":\"it's 100^%^a ^é^! \$x\",\"say\":\"\\\"hi\\\"\"}^

^"
""",
    "older Firefox on Windows": r"""curl "https://example.org/api?f[a]=b"%"20c&n=1" -X POST """
    r"""-H "Accept: */*" -H "Cookie: sid=a1b2c3d4e5f6g7" """
    r'''--data-raw "{""q"":""it's 100"%"a é! $x"",""say"":""\\""hi\\""""}"^

""''',
}


@pytest.mark.parametrize("browser", COPIES)
def test_each_browsers_copy_is_the_same_request(browser, tmp_path):
    path = tmp_path / "port.txt"
    windows = "Windows" in browser
    path.write_text(COPIES[browser], "utf-16" if windows else "utf-8", newline="\r\n" * windows)
    for target in (str(path), COPIES[browser]):
        source = load_source(target)
        request = source.settings.request
        assert (source.settings.url, request.body) == (URL, BODY)
        assert {n.lower(): source.secrets.reveal(v) for n, v in request.headers.items()} == {
            "accept": "*/*",
            "cookie": "sid=a1b2c3d4e5f6g7",
        }


@pytest.mark.parametrize(
    "part",
    [
        "-H 'Authorization: Bearer SECRET'",
        "-H 'x-xsrf-token: SECRET'",
        "-H 'X-Visitor: SECRET'",
        "-H 'Referer: https://example.org/?access_token=SECRET'",
        "-b 'a=b; c=SECRET'",
        "-u me:SECRET",
        "-d q=otter -d csrfmiddlewaretoken=SECRET",
        """--data-raw '{"q":"otter","apiKey":"SECRET"}'""",
        r"""--data-raw $'--b\r\nContent-Disposition: x; name="_token"\r\n\r\nSECRET\r\n--b--'""",
    ],
)
def test_credentials_are_secrets(part):
    source = load_source(f"curl https://example.org/ {part.replace('SECRET', 'k3y9k3y9k3y9k3')}")
    assert source.typed_secrets
    assert "k3y9" not in json.dumps(source.stored())


def test_spaces_that_a_mail_changed_are_spaces():
    mailed = COPIES["Chrome"].replace("\\\n", "\\ \n").replace(" ", "\xa0")
    assert read_curl(mailed, "It") == read_curl(COPIES["Chrome"], "It")


def test_keys_beside_the_command_rank_above_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PORT_COOKIE", "sid=new")
    path = tmp_path / "port.toml"
    path.write_text(
        f"rate = 2.0\ncurl = '''\n{COPIES['Chrome']}\n'''\n"
        '[request.headers]\ncookie = "${PORT_COOKIE}"'
    )
    source = load_source(str(path))
    assert (source.settings.rate, source.settings.request.body) == (2, BODY)
    assert source.settings.request.headers == {"accept": "*/*", "cookie": "-secret-PORT_COOKIE-"}
    assert not source.typed_secrets


@pytest.mark.parametrize(
    ("rest", "said"),
    [
        ("-H 'Cookie: hush", "not closed"),
        ("-b hush ;\ncurl https://example.org/2", "exactly one URL"),
        ("-X OPTIONS", "neither a GET nor a POST"),
        ("-d @hush", "from a file"),
        ("-Ehush", "option -E,"),
        ("--oauth2-bearer=hush", "option --oauth2-bearer,"),
        ("-H 'X-Note: ${HOME}'", "VARIABLE"),
    ],
)
def test_errors_name_the_cause_and_quote_nothing(rest, said):
    with pytest.raises(SettingsError, match=said) as raised:
        load_source(f"curl 'https://example.org/' {rest}")
    assert "hush" not in str(raised.value)


@pytest.mark.parametrize("url", [r"https://a.org/?a=$\{HOME\}", "https://$%7BHOME%7D@a.org/"])
def test_a_copied_url_cannot_name_a_variable(url):
    with pytest.raises(SettingsError, match="VARIABLE"):
        load_source(f"curl '{url}'")


@settings(derandomize=True, deadline=None, database=None, max_examples=100)
@given(st.sampled_from(sorted(COPIES.values())), st.integers(0, 300), st.integers(0, 9))
def test_a_damaged_copy_is_read_or_refused(command, at, lost):
    try:
        assert read_curl(command[:at] + command[at + lost :], "It")["url"] is not None
    except SettingsError as error:
        assert "a1b2" not in str(error)
