import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.errors import SettingsError
from crawler.secrets import Secrets
from crawler.settings.load import load_source, restore_source

URL = 'url = "https://example.org/find"\n'
CLEAN = URL + 'rate = 2\nseed_words = ["größe"]\n\n[request]\nbody = """\na={query}\n"""\n'


@pytest.fixture
def load(tmp_path):
    def load_text(text, flags=None):
        path = tmp_path / "books.toml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_source(str(path), flags)

    return load_text


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r"),
        f"\n\n{CLEAN}  \n\n",
    ],
)
def test_a_file_as_editors_save_it(load, saved):
    assert load(saved).settings == load(CLEAN).settings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (URL + "rat = 1", "rat is not a known key. Did you mean rate?"),
        (URL + "max-requests = 1", "Did you mean max_requests?"),
        ('URL = "https://example.org"', "Did you mean url?"),
        (URL + "[request]\nrate = 1", "request.rate is misplaced. Move it above the first"),
        (URL + 'token = "x"', "Move it under [sign_in]"),
        (URL + 'rate = "1"', "rate must be a number, without quotes"),
        (URL + "browser = 3", "browser must be true, false, or the path of the program"),
        (URL + "rate = nan", "rate must be a finite number"),
        (URL + "target = 95", "target must be less than or equal to 1"),
        (URL + 'seed_words = "a"', "seed_words must be a list"),
        (URL + 'hours = "night"', 'hours must be two times of day, such as "22:00-06:00"'),
        (URL + '[refresh]\nevery = "often"', "refresh.every must be a duration"),
        (URL + '[operators]\nnot = "-"', "operators.not must hold {a} and then {b}"),
        (URL + '[request.headers]\nX = "a\\nb"', "on one line"),
        (URL + '[sign_in]\ntoken = "${NOT_SET}"', "needs the variable NOT_SET"),
        ("rate = 1", "url is missing"),
        ('url = "example.org"', "is not an http or https URL"),
        ("url = “https://example.org”", "curly quotes"),
        (URL + '[sign_in]\ncookie_file = "C:\\Users\\me"', "single quotes"),
        (CLEAN.encode("cp1252"), "Save it as UTF-8"),
        ("#" * (2 << 20), "over the limit of 1 MB"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_mistake_is_named_with_its_file(load, text, message):
    with pytest.raises(SettingsError) as raised:
        load(text)
    assert message in str(raised.value) and "books.toml" in str(raised.value)


def test_flags_rank_above_the_file_and_seed_words_add_up(load):
    loaded = load(CLEAN, {"rate": 0.0, "target": None, "seed_words": ("mine",)}).settings
    assert (loaded.rate, loaded.target, loaded.seed_words) == (0, 0.95, ["mine", "größe"])
    with pytest.raises(SettingsError, match="--max-requests must be greater than 0"):
        load(CLEAN, {"max_requests": 0})


def test_variables_are_stored_by_name_and_read_again(load, monkeypatch):
    monkeypatch.setenv("HOST", "example.org")
    monkeypatch.setenv("KEY", "hunter2hunter2\n")
    loaded = load(
        'url = "https://${HOST}/?k=${KEY}"\n[request.headers]\nAuthorization = "Bearer ${KEY}"'
    )
    assert "hunter2" not in json.dumps(loaded.stored()) and not loaded.typed_secrets
    monkeypatch.setenv("KEY", "changed")
    restored = restore_source("books", loaded.stored())
    assert restored.secrets.reveal(restored.settings.url) == "https://example.org/?k=changed"


@pytest.mark.parametrize(
    "text",
    [
        'url = "https://me:hunter2hunter2@example.org/"',
        'url = "https://example.org/?q={query}&api_key=hunter2hunter2"',
        'url = "https://example.org/?q={query}&api_key=hunter2"',
        URL + '[request.headers]\nX-Api-Key = "hunter2"',
        URL + '[request.headers]\nAuthorization = "Bearer hunter2"',
        URL + '[request]\nbody = \'{"q": "{query}", "token": "hunter2hunter2"}\'',
        URL + '[sign_in]\nusername = "me"\npassword = "hunter2"',
    ],
)
def test_a_secret_that_is_written_out_is_not_stored_either(load, text):
    loaded = load(text)
    stored = json.dumps(loaded.stored())
    assert "hunter2" not in stored and "hunter2" in loaded.secrets.reveal(stored)
    with pytest.raises(SettingsError, match="never stored"):
        restore_source("books", loaded.stored())


def test_a_search_word_under_the_name_key_is_no_secret():
    assert load_source("https://example.org/?key=music").settings.url.endswith("key=music")


def test_a_secret_that_is_also_a_word_leaves_documents_alone():
    secrets = Secrets({"PASSWORD": "sunshine"})
    assert secrets.hide("in the sunshine /?pw=sunshine") == "in the sunshine /?pw=-secret-PASSWORD-"


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from(["", "http://", "https://a.b/?key="]), st.text())
def test_any_target_gives_settings_or_our_own_error(start, rest):
    try:
        assert load_source(start + rest).settings.url.lower().startswith("http")
    except SettingsError as error:
        assert str(error)


KEY = "a1b2c3d4e5f6a7"


@pytest.mark.parametrize(
    "text",
    [
        f'url = "https://{KEY}:@example.org/"',
        f'url = "https://{KEY}@example.org/"',
        f'url = "https://{KEY}:X@example.org/"',
        'url = "https://${KEY}:api_token@example.org/"',
        URL + '[sign_in]\nusername = "${KEY}"',
        *(
            f'url = "https://example.org/?q={{query}}&{name}={KEY}"'
            for name in ("pwd", "appid", "APP_ID", "clientId", "pass", "sig", "auth%5Bcode%5D")
        ),
        f'url = "https://example.org/?next=/find?jwt={KEY}"',
        *(
            URL + f'[request.headers]\n{name} = "{KEY}"'
            for name in ("X-Auth", "X-Archive-Key", "X-Session-Id", "X-Whatever")
        ),
        URL + f'[request.parameters]\nuserPwd = "{KEY}"',
        URL + f'[request]\nbody = \'{{"q": "{{query}}", "credentials": "{KEY}"}}\'',
        URL + f'[request]\nbody = "<r><q>{{query}}</q><passcode>{KEY}</passcode></r>"',
    ],
)
def test_a_key_is_a_secret_wherever_it_stands(load, monkeypatch, text):
    monkeypatch.setenv("KEY", KEY)
    loaded = load(text)
    stored = json.dumps(loaded.stored())
    assert KEY not in stored and KEY in loaded.secrets.reveal(stored)


@pytest.mark.parametrize(
    "text",
    [
        'url = "https://example.org/?session=2019-2020&sort_key=date_added&appid=440&pass=yes"',
        f'url = "https://example.org/?keyword=covid-19&author=Smith1990&collection={KEY}"',
        'url = "https://example.org/?searchkey={query}&access=OPEN_ACCESS&license=cc-by-4.0"',
        URL + '[request.headers]\nX-Api-Version = "2022-11-28"\nAccept = "application/json"',
        URL + f'[request.headers]\nReferer = "https://example.org/{KEY}"\nX-Tenant-Id = "{KEY}"',
        URL + '[request.headers]\nX-Requested-With = "XMLHttpRequest"',
    ],
)
def test_filters_and_ordinary_headers_are_no_secrets(load, text):
    assert not load(text).typed_secrets


def test_a_source_stored_with_a_key_in_clear_is_restored_as_it_is():
    stored = {"url": f"https://example.org/?appid={KEY}", "sign_in": {"username": KEY}}
    assert restore_source("books", stored).stored() == stored | {"name": "books"}


def test_a_url_can_be_spelled_as_format_1_stored_it():
    url = f"https://example.org/?pwd={KEY}&api_key="
    assert (
        load_source(url + "hunter2", first_names_only=True).settings.url == url + "-secret-typed_1-"
    )


def test_what_copying_adds_to_headers_is_dropped(load):
    copied = '"X-Auth " = " hunter2 "\n"Accept:" = "*/*"\n":path" = "/find"'
    headers = load(f"{URL}[request.headers]\n{copied}").settings.request.headers
    assert headers == {"X-Auth": "-secret-typed_1-", "Accept": "*/*"}
