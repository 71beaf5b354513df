"""Finding a page's search and login forms, and submitting them as a browser would."""

from crawler.reading.forms.finding import form_at, register_forms, search_forms
from crawler.reading.forms.form import Button, Field, Filter, Form, Option
from crawler.reading.forms.login import LoginForm, login_form

__all__ = [
    "Button",
    "Field",
    "Filter",
    "Form",
    "LoginForm",
    "Option",
    "form_at",
    "login_form",
    "register_forms",
    "search_forms",
]
