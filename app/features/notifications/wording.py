"""What a notice says. It names no patient, lesion or diagnosis, since email is not private."""

from typing import NamedTuple

from app.access.accounts.actor import Actor, Role
from app.features.notifications.models import Notice
from app.platform.outbox.alerts import AlertKind


class Topic(NamedTuple):
    title: str  # where a user chooses what they get
    text: str
    role: Role = Role.REFERRER  # the lowest that gets it
    page: str = "/home"  # if it is about no one case


TOPICS = {
    AlertKind.CANCER: Topic("Cancer on histology", "A laboratory result needs your attention today."),
    AlertKind.UNMATCHED_CANCER: Topic(
        "An unmatched result may be a cancer",
        "A laboratory result has no case, and needs a person today.",
        Role.CLINICIAN,
        "/histology/unmatched",
    ),
    AlertKind.ESCALATED: Topic(
        "An urgent case is overdue", "An urgent case has had no answer in time.", Role.ADMIN
    ),
    AlertKind.URGENT: Topic(
        "An urgent case joins the queue", "An urgent case is waiting for an expert.", Role.REVIEWER
    ),
    AlertKind.OVERDUE: Topic(
        "A case in the queue is overdue", "A case in the queue is overdue.", Role.REVIEWER
    ),
    AlertKind.ASSIGNED: Topic("A case is assigned to you", "A case has been assigned to you.", Role.REVIEWER),
    AlertKind.RETAKE: Topic("An expert asks for a new photo", "An expert has asked for a new photo."),
    AlertKind.ANSWER: Topic("An expert answers your case", "An expert has answered your case."),
    AlertKind.DAILY: Topic("A daily list of what is outstanding", "Outstanding today:"),
}


def topics_for(actor: Actor) -> dict[AlertKind, Topic]:
    return {kind: topic for kind, topic in TOPICS.items() if actor.has_role(topic.role)}


def text_of(notice: Notice) -> str:
    return f"{TOPICS[notice.kind].text} {notice.counts}".strip()


def path_of(notice: Notice, actor: Actor) -> str:
    if notice.case_id is None:
        return TOPICS[notice.kind].page
    if TOPICS[notice.kind].role is Role.REFERRER:
        return f"/cases/{notice.case_id}"
    # Urgency follows from the model's result, so a blind reviewer is not told which case is meant.
    return "/queue" if actor.blind and notice.kind is not AlertKind.ASSIGNED else f"/queue/{notice.case_id}"
