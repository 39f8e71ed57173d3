import pytest

from app.access.local.keys import actor_for_key
from app.access.local.logins import sign_in
from app.access.local.password_links import read_password_link
from tests.samples import PASSWORD


def test_the_key_is_the_last_line_and_can_be_revoked(lesionwise, clinic):
    token = lesionwise("keys", "create", "EHR", "--role", "reviewer", "--read-only").lines[-1]
    actor = actor_for_key(clinic, token=token)
    assert (actor.role, actor.read_only) == ("reviewer", True)
    lesionwise("keys", "revoke", actor.id)
    assert actor_for_key(clinic, token=token) is None
    assert lesionwise("keys", "list").lines[0].split() == [str(actor.id), "reviewer", "revoked", "EHR"]


def test_a_command_says_when_it_finds_no_clinic_and_starts_one(lesionwise, settings):
    assert f"new clinic in {settings.data_dir}" in lesionwise("keys", "create", "EHR", "--role", "admin").err
    assert lesionwise("keys", "list").err == ""


def test_without_a_terminal_a_user_gets_a_link(lesionwise, clinic):
    for command in (("create", "ann@example.org", "--role", "admin"), ("reset", "Ann@example.org")):
        token = lesionwise("users", *command).lines[-1].rpartition("/")[2]
        assert read_password_link(clinic, token=token).user.email == "ann@example.org"


def test_a_password_can_be_piped(lesionwise, clinic):
    lesionwise(
        "users", "create", "ann@example.org", "--role", "admin", "--password-stdin", stdin=f"{PASSWORD}\n"
    )
    assert sign_in(clinic, email="ann@example.org", password=PASSWORD)


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("LESIONWISE_IDLE_MINUTES", "soon", "LESIONWISE_IDLE_MINUTES: "),
        ("LESIONWISE_DATABASE_URL", "clinic.db", "not a database URL"),
        ("LESIONWISE_DATABASE_URL", "mysql://db/clinic", "not a database URL"),
        ("LESIONWISE_DATA_DIR", __file__, "data folder"),
    ],
)
def test_a_bad_setting_gets_a_plain_message(lesionwise, monkeypatch, variable, value, cause):
    monkeypatch.setenv(variable, value)
    assert cause in lesionwise("keys", "list").exit


def test_referrers_keys_share_a_practice_only_if_it_is_named(lesionwise, clinic):
    made = [
        lesionwise("keys", "create", "GP system", "--role", "referrer", *practice).lines[-1]
        for practice in (("--practice", "Riverside"), ("--practice", "riverside"), (), ())
    ]
    practices = [actor_for_key(clinic, token=token).practice_id for token in made]
    assert practices[0] == practices[1] and len(set(practices)) == 3
