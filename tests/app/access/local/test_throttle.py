import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import islice
from types import SimpleNamespace

from sqlalchemy import func, select, update

from app.access.accounts import credentials
from app.access.accounts.models import PasswordGuess
from app.access.local import throttle
from app.access.local.logins import sign_in
from app.access.local.throttle import Caller
from app.platform.errors import AppError, Unavailable
from app.platform.storage.tables import now
from tests.samples import PASSWORD
from tests.scripted import scripted_clinic


def attempt(clinic, email, password="wrong", address="192.0.2.1", browser=None):
    try:
        sign_in(clinic, email=email, password=password, caller=Caller(address, browser))
    except AppError as error:
        return error.status
    return 200


def test_guessing_stops_on_every_server_and_only_for_a_while(clinic, settings, make_user):
    email = make_user().email
    for target in (email, "nobody@example.org"):
        assert [attempt(clinic, target) for _ in range(7)] == [422] * 5 + [429] * 2
    with scripted_clinic(settings) as replica:
        assert attempt(replica, email.upper(), PASSWORD) == 429
    assert attempt(clinic, email, PASSWORD, address="192.0.2.2") == 200
    with clinic.db.write() as session:
        session.execute(update(PasswordGuess).values(created_at=now() - throttle.WINDOW))
    assert attempt(clinic, email, PASSWORD) == 200
    with clinic.db.read() as session:
        assert session.scalar(select(func.count(PasswordGuess.id))) == 0


def test_many_addresses_share_one_allowance_which_spares_the_doctors_browser(clinic, make_user):
    email = make_user().email
    assert attempt(clinic, email, PASSWORD, browser="hers") == 200
    guesses = Counter(attempt(clinic, email, address=f"192.0.2.{n}", browser=f"new{n}") for n in range(22))
    assert guesses == {422: throttle.PER_ACCOUNT, 429: 2}
    assert attempt(clinic, email, PASSWORD, browser="hers") == 200
    assert Counter(attempt(clinic, email, browser="hers") for _ in range(11)) == {422: 10, 429: 1}


def test_a_browser_known_for_one_user_is_a_stranger_to_another(clinic, make_user):
    attempt(clinic, make_user().email, PASSWORD, browser="his")
    email = make_user().email
    assert [attempt(clinic, email, browser="his") for _ in range(6)] == [422] * 5 + [429]


def test_one_network_cannot_try_every_account(clinic):
    guesses = Counter(attempt(clinic, f"{n}@example.org", address=f"2001:db8::{n}") for n in range(52))
    assert guesses == {422: throttle.PER_ADDRESS, 429: 2}


def test_guesses_sent_together_get_no_more(clinic, make_user):
    email = make_user().email
    with ThreadPoolExecutor(12) as threads:
        guesses = Counter(threads.map(lambda _: attempt(clinic, email), range(24)))
    assert guesses[422] <= throttle.PER_ACCOUNT_AND_ADDRESS
    assert guesses[422] + guesses[429] == 24


def test_a_flood_is_hashed_two_at_a_time_and_the_excess_turned_away(monkeypatch):
    release, hashing_threads = threading.Event(), set()

    def slow_hash(_password):
        hashing_threads.add(threading.get_ident())
        release.wait(30)

    monkeypatch.setattr(credentials, "HASHER", SimpleNamespace(hash=slow_hash))
    with ThreadPoolExecutor(20) as threads:
        flood = [threads.submit(credentials.password_matches, "guess", None) for _ in range(20)]
        first = list(islice(as_completed(flood), 4))
        release.set()
    assert all(isinstance(done.exception(), Unavailable) for done in first)
    assert sum(done.exception() is None for done in flood) == 16
    assert len(hashing_threads) <= 2
