from django.apps.registry import Apps
from django.db import migrations


def find_authors(apps: Apps, schema_editor: object) -> None:
    """Take each unused invitation's author from the audit log, and revoke a former lead's."""
    users = apps.get_model("accounts", "User").objects
    entries = apps.get_model("accounts", "AuditEntry").objects.order_by("created_at")
    places = apps.get_model("annotation", "ProjectInvitation").objects
    for place in places.filter(invitation__used_at=None).select_related("invitation", "project"):
        invitation = place.invitation
        since = entries.filter(created_at__gte=invitation.created_at)
        entry = since.filter(event="invited", project=place.project.slug).first()
        if not entry or not (author := users.filter(username=entry.actor).first()):
            continue
        member = place.project.memberships.filter(user=author).first()
        leads = author.is_admin or (member and "lead" in member.roles)
        if leads and not since.filter(event="shut-out", target=author.username).exists():
            invitation.created_by = author
            invitation.save(update_fields=["created_by"])
        else:
            invitation.delete()


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0003_token_lifetimes_and_invitation_authors"),
        ("annotation", "0007_copy_flag_replies"),
    ]

    operations = [migrations.RunPython(find_authors, migrations.RunPython.noop)]
