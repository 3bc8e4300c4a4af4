"""The URLs of the accounts pages."""

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path

from frontend.accounts import invitations, sign_on, views

site_pages = [
    path("sign-in", views.SignIn.as_view(), name="sign-in"),
    path("sign-out", login_not_required(LogoutView.as_view()), name="sign-out"),
    path(
        "sign-on/callback",
        sign_on.callback,
        {"provider_id": sign_on.PROVIDER_ID},
        name="openid_connect_callback",  # The name under which allauth looks for it.
    ),
    path("invitations/<slug:secret>", invitations.accept, name="invitation"),
    path("account", views.account, name="account"),
    path("account/tokens/<int:token_id>/revoke", views.revoke_token, name="revoke-token"),
    path("people", views.people, name="people"),
    path("people/<int:user_id>", views.person, name="person"),
]
