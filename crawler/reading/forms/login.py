"""The form by which a user signs in."""

import re
from dataclasses import dataclass, replace

from crawler.messages import Request
from crawler.phrases.access import NEW_ACCOUNT, SIGN_IN
from crawler.reading.forms.form import Form
from crawler.reading.forms.markup import Control, FormMarkup, page_forms
from crawler.reading.html import Page, attribute, name_words

_SIGN_IN = re.compile(SIGN_IN.anywhere)  # also in a name such as btnlogin
_USER = re.compile(r"user|login|mail|account|benutzer|usuario|identif|card|barcode")


@dataclass(frozen=True)
class LoginForm:
    form: Form
    user_field: str | None  # some sites ask for a password alone
    password_field: str

    def submit(self, username: str, password: str) -> Request:
        user = {self.user_field: username} if self.user_field else {}
        return self.form.submit(user | {self.password_field: password})


def login_form(page: Page) -> LoginForm | None:
    """The page's login form, and never one that opens an account or sets a password."""
    for markup in page_forms(page):
        passwords = [c for c in markup.of_kind("password") if c.name and not c.disabled]
        if len(passwords) == 1 and (found := _read_login(markup, passwords[0])):
            return found
    return None


def _read_login(markup: FormMarkup, password: Control) -> LoginForm | None:
    place = markup.controls.index(password)
    before, after = markup.controls[:place], markup.controls[place:]
    buttons = [c for c in after + before[::-1] if c.submits]
    links = [c for c in after if c.kind == "a" and c.event]
    signing_in = [c for c in buttons + links if _SIGN_IN.search(f"{c.caption.lower()} {c.names}")]
    button = next(iter(signing_in or buttons), None)
    purpose = name_words(
        attribute(markup.node, "action"),
        attribute(password.node, "autocomplete"),
        button.caption if button else "",
    )
    if NEW_ACCOUNT.search(purpose) and not (button and _SIGN_IN.search(button.caption.lower())):
        return None
    boxes = [c for c in reversed(before) if c.kind in ("text", "email", "tel", "number") and c.name]
    user = next(iter([c for c in boxes if _USER.search(c.names)] or boxes), None)
    # Always by POST: a password in a URL ends up in logs.
    form = replace(markup.read(button), method="POST")
    if form.button:
        form = replace(form, button=replace(form.button, method=None))
    return LoginForm(form, user.name if user else None, password.name)
