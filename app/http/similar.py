"""For pages and REST alike. A clinic with too few lesions is told so without a turn in the gate."""

from uuid import UUID

from starlette.concurrency import run_in_threadpool

from app.access.accounts.actor import Actor
from app.features.similar.schemas import SimilarLesions
from app.features.similar.search import Search, find_similar, prepare_search
from app.platform.clinic import Clinic


async def similar_lesions(clinic: Clinic, actor: Actor, case_id: UUID) -> SimilarLesions:
    search = await run_in_threadpool(prepare_search, clinic, actor, case_id=case_id)
    if isinstance(search, Search):
        return await clinic.gate.run(lambda: find_similar(clinic, actor, search))
    return search
