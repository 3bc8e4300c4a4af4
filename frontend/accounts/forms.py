"""The forms for signing up, adding an account and creating an API token."""

from django import forms
from django.contrib.auth import password_validation
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from accounts.models import User
from accounts.tokens import DEFAULT_DAYS
from annotation.projects.recruiting import PARTICIPANT_ID

NAME = pgettext_lazy("account", "Name")


class SignUpForm(forms.Form):
    """A name and a password. For an account that exists, the name is fixed."""

    username = forms.CharField(
        label=NAME, max_length=150, widget=forms.TextInput({"autocomplete": "username"})
    )
    password = forms.CharField(
        label=_("Password"),
        help_text=_("At least 8 characters, and not a common one."),
        strip=False,
        max_length=1000,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )

    def __init__(self, data: QueryDict | None, user: User | None, name: str = "") -> None:
        super().__init__(data, initial={"username": user or name})
        self.fields["username"].disabled = user is not None

    def clean_password(self) -> str:
        password: str = self.cleaned_data["password"]
        owner = User(username=self.cleaned_data.get("username", ""))
        password_validation.validate_password(password, owner)
        return password


class ParticipantForm(forms.Form):
    participant_id = forms.RegexField(
        PARTICIPANT_ID,
        label=_("Participant id"),
        help_text=_("Your id on the site that sent you here."),
        error_messages={"invalid": _("That is not a participant id.")},
        strip=True,
    )


class AccountForm(forms.Form):
    username = forms.CharField(label=NAME, max_length=150)
    admin = forms.BooleanField(label=_("Make them an admin"), required=False)

    def clean_username(self) -> str:
        name: str = self.cleaned_data["username"]
        if existing := User.objects.named(name).first():
            raise forms.ValidationError(
                _("“%(name)s” has an account already. Use the buttons in its row."),
                params={"name": existing},
            )
        return name


class TokenForm(forms.Form):
    days = forms.TypedChoiceField(
        label=_("Valid for"),
        choices=[(30, _("30 days")), (90, _("90 days")), (365, _("1 year"))],
        coerce=int,
        initial=DEFAULT_DAYS,
        required=False,
    )

    def clean_days(self) -> int:
        return int(self.cleaned_data["days"] or DEFAULT_DAYS)
