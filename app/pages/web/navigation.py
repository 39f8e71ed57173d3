"""The sidebar. A new page joins it with one line in LINKS."""

from dataclasses import dataclass

from app.access.accounts.actor import Actor, Role


@dataclass(frozen=True)
class Link:
    label: str
    path: str
    icon: str
    role: Role = Role.REFERRER
    section: str = ""
    count_path: str | None = None  # polled for a number to show beside the label


LINKS = (
    Link("Home", "/home", "house"),
    Link("Visits", "/visits", "stethoscope"),
    Link("Notices", "/notices", "bell", count_path="/notices/count"),
    Link("Cases", "/cases", "clipboard-list"),
    Link("Patients", "/patients", "users"),
    Link("Queue", "/queue", "inbox", Role.REVIEWER, count_path="/queue/count"),
    Link("Histology", "/histology", "microscope", Role.CLINICIAN, count_path="/histology/unmatched/count"),
    Link("Batches", "/batches", "layers"),
    Link("Model card", "/model-card", "book-open"),
    Link("Dashboard", "/admin/dashboard", "chart-column", Role.ADMIN, "Admin"),
    Link("Referrals", "/admin/referrals", "stethoscope", Role.ADMIN, "Admin"),
    Link("Model", "/admin/model", "sliders-horizontal", Role.ADMIN, "Admin"),
    Link("Letterhead", "/admin/letterhead", "printer", Role.ADMIN, "Admin"),
    Link("Users", "/admin/users", "user", Role.ADMIN, "Admin"),
    Link("Email", "/admin/email", "mail", Role.ADMIN, "Admin"),
    Link("Keys", "/admin/keys", "key-round", Role.ADMIN, "Admin"),
    Link("EHRs", "/admin/ehrs", "plug", Role.ADMIN, "Admin"),
    Link("Webhooks", "/admin/webhooks", "webhook", Role.ADMIN, "Admin"),
    Link("Audit trail", "/admin/audit", "scroll-text", Role.ADMIN, "Admin"),
)


@dataclass(frozen=True)
class Navigation:
    sections: dict[str, list[Link]]
    current: Link | None


def navigation_for(actor: Actor, path: str) -> Navigation:
    allowed = [link for link in LINKS if actor.has_role(link.role)]
    sections: dict[str, list[Link]] = {}
    for link in allowed:
        sections.setdefault(link.section, []).append(link)
    above = [link for link in allowed if f"{path}/".startswith(f"{link.path}/")]
    return Navigation(sections, max(above, key=lambda link: len(link.path), default=None))
