"""A random share of likely-benign cases goes to an expert, since nothing else would check them."""

import random
from time import monotonic
from weakref import WeakKeyDictionary

from sqlalchemy import select

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.chart.changes import Change
from app.chart.models import Case, SecondReadShare
from app.chart.review.referrals import request_review
from app.chart.schemas.review import SecondReadSetting
from app.platform.clinic import Clinic
from ml.schemas.assessment import Outcome

# Uploads use a remembered share, so other servers follow a change within this time.
_REMEMBER_SECONDS = 60
_remembered: WeakKeyDictionary[Clinic, tuple[float, SecondReadSetting]] = WeakKeyDictionary()


def read_setting(clinic: Clinic) -> SecondReadSetting:
    with clinic.db.read() as session:
        latest = select(SecondReadShare.percent).order_by(SecondReadShare.created_at.desc()).limit(1)
        return _remember(clinic, SecondReadSetting(percent=session.scalar(latest) or 0))


def change_setting(clinic: Clinic, actor: Actor, *, new: SecondReadSetting) -> SecondReadSetting:
    with clinic.db.write() as session:
        session.add(share := SecondReadShare(percent=new.percent))
        audit(session, actor, "second_read.changed", subject_id=share.id, percent=f"{new.percent:g}")
    return _remember(clinic, new)


def sample_for_second_read(clinic: Clinic, change: Change, case: Case) -> None:
    """Call when a new photo has been assessed. The assessment stays as it is."""
    if case.assessments[-1].outcome is not Outcome.LIKELY_BENIGN or case.referrals:
        return
    until, setting = _remembered.get(clinic, (0, None))
    if setting is None or until < monotonic():
        setting = read_setting(clinic)
    if random.random() * 100 < setting.percent:
        request_review(change, case, second_read=True)


def _remember(clinic: Clinic, setting: SecondReadSetting) -> SecondReadSetting:
    _remembered[clinic] = monotonic() + _REMEMBER_SECONDS, setting
    return setting
