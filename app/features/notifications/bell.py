"""A user's own notices, and their choice of what they get."""

from uuid import UUID

from sqlalchemy import ColumnElement, false, func, or_, select, update

from app.access.accounts.actor import Actor
from app.chart.access import visible_cases
from app.chart.models import Case
from app.features.notifications.models import Notice, NoticePreferences
from app.features.notifications.schemas import Channel, NoticeView, Preferences, ReadUpTo
from app.features.notifications.wording import path_of, text_of, topics_for
from app.platform.clinic import Clinic
from app.platform.errors import NotFound
from app.platform.storage.paging import Page, Paging, fetch_page

MOST_COUNTED = 100


def list_notices(clinic: Clinic, actor: Actor, *, paging: Paging) -> Page[NoticeView]:
    with clinic.db.read() as session:
        own, order = select(Notice).where(*_for(actor)), (Notice.created_at, Notice.id)
        notices, cursor = fetch_page(session, own, paging, order=order, descending=True)
    return Page[NoticeView](items=[_view(notice, actor) for notice in notices], next=cursor)


def count_unread(clinic: Clinic, actor: Actor) -> int:
    unread = select(Notice.id).where(*_for(actor), Notice.read == false()).limit(MOST_COUNTED)
    with clinic.db.read() as session:
        return session.scalars(select(func.count()).select_from(unread.subquery())).one()


def open_notice(clinic: Clinic, actor: Actor, *, notice_id: UUID) -> NoticeView:
    with clinic.db.write() as session:
        notice = session.scalar(select(Notice).where(Notice.id == notice_id, *_for(actor)))
        if notice is None:
            raise NotFound("There is no such notice.")
        notice.read = True
    return _view(notice, actor)


def mark_read(clinic: Clinic, actor: Actor, *, shown: ReadUpTo) -> None:
    """One that has come since the list was shown stays unread."""
    unread = update(Notice).filter_by(user_id=actor.id, read=False).where(Notice.created_at <= shown.until)
    with clinic.db.write() as session:
        session.execute(unread.values(read=True))


def read_preferences(clinic: Clinic, actor: Actor) -> Preferences:
    with clinic.db.read() as session:
        row = session.get(NoticePreferences, actor.id)
    chosen = row.preferences.channels if row else {}
    return Preferences(channels={kind: chosen.get(kind, Channel.EMAIL) for kind in topics_for(actor)})


def change_preferences(clinic: Clinic, actor: Actor, *, new: Preferences) -> Preferences:
    with clinic.db.write() as session:
        session.merge(NoticePreferences(user_id=actor.id, preferences=new))
    return read_preferences(clinic, actor)


def _for(actor: Actor) -> tuple[ColumnElement[bool], ...]:
    """A user whose role or practice has changed keeps only what they may still open."""
    reached = visible_cases(actor).where(Case.id == Notice.case_id).exists()
    return (
        Notice.user_id == actor.id,
        Notice.kind.in_(topics_for(actor)),
        or_(Notice.case_id.is_(None), reached),
    )


def _view(notice: Notice, actor: Actor) -> NoticeView:
    shown = {"text": text_of(notice), "path": path_of(notice, actor)}
    return NoticeView(id=notice.id, created_at=notice.created_at, kind=notice.kind, read=notice.read, **shown)
