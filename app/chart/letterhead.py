"""The clinic's name, address and logo, which head everything that is printed."""

import io
from typing import Annotated

from PIL import Image
from pydantic import Field
from sqlalchemy import select

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.chart.models import Letterhead
from app.platform.clinic import Clinic
from app.platform.errors import Invalid, NotFound
from app.platform.schemas import Label, Prose, View
from ml.schemas.presentation import InputModel

_LATEST = select(Letterhead).order_by(Letterhead.created_at.desc()).limit(1)
_LOGO_PIXELS = 800


class NewLetterhead(InputModel):
    name: Label | None = Field(None, description="The clinic's. Null prints no letterhead.")
    contact: Annotated[
        Prose, Field(max_length=500, description="Address and telephone, on several lines.")
    ] = ""
    remove_logo: bool = False


class LetterheadView(View):
    name: str | None
    contact: str
    has_logo: bool


def current_letterhead(clinic: Clinic) -> Letterhead | None:
    with clinic.db.read() as session:
        latest = session.scalar(_LATEST)
    return latest if latest and latest.name else None


def read_letterhead(clinic: Clinic) -> LetterheadView:
    if head := current_letterhead(clinic):
        return LetterheadView(name=head.name, contact=head.contact, has_logo=head.logo is not None)
    return LetterheadView(name=None, contact="", has_logo=False)


def read_logo(clinic: Clinic) -> bytes:
    if (head := current_letterhead(clinic)) and head.logo:
        return head.logo
    raise NotFound("The letterhead has no logo.")


def change_letterhead(
    clinic: Clinic, actor: Actor, *, new: NewLetterhead, logo: bytes | None = None
) -> LetterheadView:
    """Without a new `logo`, the old one stays. Run it through the gate."""
    if not new.name and (new.contact or logo):
        raise Invalid("A letterhead needs the clinic's name.", field="name")
    logo = logo and _small_png(logo)
    if not (logo or new.remove_logo) and (old := current_letterhead(clinic)):
        logo = old.logo
    with clinic.db.write() as session:
        session.add(
            Letterhead(author_id=actor.id, name=new.name or "", contact=new.contact, logo=logo or None)
        )
        audit(session, actor, "letterhead.changed", subject_id=None)
    return read_letterhead(clinic)


def _small_png(data: bytes) -> bytes:
    png = io.BytesIO()
    try:
        with Image.open(io.BytesIO(data), formats=["PNG", "JPEG"]) as image:
            image.thumbnail((_LOGO_PIXELS, _LOGO_PIXELS))
            image.convert("RGBA").save(png, "PNG")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise Invalid("This cannot be read as a PNG or JPEG.", field="logo") from None
    return png.getvalue()
