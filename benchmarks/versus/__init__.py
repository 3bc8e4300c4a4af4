"""Twinread beside Label Studio and a bare Django REST framework app. See docs/speed.md."""
