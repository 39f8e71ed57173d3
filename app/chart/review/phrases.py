"""Each reviewer's own phrases for a verdict's note."""

from sqlalchemy import select

from app.access.accounts.actor import Actor
from app.access.accounts.models import Account
from app.chart.models.review import SavedPhrases
from app.chart.schemas.review import Phrases
from app.platform.clinic import Clinic


def read_phrases(clinic: Clinic, actor: Actor) -> Phrases:
    with clinic.db.read() as session:
        saved = session.get(SavedPhrases, actor.id)
        return Phrases(phrases=saved.phrases if saved else [])


def save_phrases(clinic: Clinic, actor: Actor, *, new: Phrases) -> Phrases:
    phrases = list(dict.fromkeys(new.phrases))
    with clinic.db.write() as session:
        session.execute(select(Account.id).where(Account.id == actor.id).with_for_update(key_share=True))
        session.merge(SavedPhrases(account_id=actor.id, phrases=phrases))
    return Phrases(phrases=phrases)
