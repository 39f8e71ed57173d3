"""Recording results, singly or from a file, and settling the rows that need a person."""

from uuid import UUID

from fastapi import Request, Response
from pydantic import Field

from app.chart.histology import results
from app.chart.schemas.histology import NewHistology
from app.features.laboratory import importing, resolving, unmatched
from app.features.laboratory.models import Gravity, RowStatus
from app.features.laboratory.schemas import (
    Dismissal,
    ImportedRow,
    ImportOptions,
    Resolution,
    UnmatchedFilter,
    UnmatchedRow,
)
from app.features.laboratory.writing import read_progress
from app.http.body_limit import TAKES_RESULTS
from app.http.dependencies import ThisClinic
from app.http.permissions import Staff
from app.http.routing import page_router
from app.pages.web.columns import RowPage, choices_among
from app.pages.web.forms import FormFields, QueryFields
from app.pages.web.responses import redirect, render
from app.platform.errors import Invalid
from app.platform.storage.paging import Paging
from ml.schemas.presentation import InputModel

router = page_router()
_UNMATCHED = "/histology/unmatched"


class Ticked(InputModel):
    ids: list[UUID] = Field([], max_length=200)


@router.get("/histology")
def histology_page(request: Request, clinic: ThisClinic, actor: Staff, query: QueryFields) -> Response:
    page = results.list_results(clinic, actor, paging=query.parse(Paging, limit=20))
    counts = unmatched.count_unmatched(clinic, actor)
    return render(request, "histology/histology.html", page=page, counts=counts)


@router.post("/histology/import", dependencies=[TAKES_RESULTS])
def import_file(request: Request, clinic: ThisClinic, actor: Staff, form: FormFields) -> Response:
    options, data = form.parse(ImportOptions, keep_unmatched=True), form.file("file").file.read()
    choices = choices_among(form.sent.multi_items())
    report = importing.run_import(clinic, actor, data=data, choices=choices, options=options)
    page = form.parse(RowPage) if report.dry_run else RowPage()
    gravest_first = sorted(report.unmatched, key=lambda row: list(Gravity).index(row.gravity))
    in_order: list[ImportedRow | UnmatchedRow] = [
        *gravest_first,
        *sorted(report.rows, key=lambda row: not row.effect.records),
    ]
    rows = in_order[page.rows]
    cases = importing.cases_of(clinic, actor, rows)
    return render(
        request, "histology/report.html", report=report, rows=rows, cases=cases, page=page, held=options.hold
    )


@router.get("/histology/import/progress")
def import_progress(request: Request, clinic: ThisClinic, actor: Staff) -> Response:
    return render(request, "histology/progress.html", progress=read_progress(clinic, actor))


@router.get(_UNMATCHED)
def unmatched_page(request: Request, clinic: ThisClinic, actor: Staff, query: QueryFields) -> Response:
    where = query.parse(UnmatchedFilter)
    page, counts = (
        unmatched.list_unmatched(clinic, actor, where=where),
        unmatched.count_unmatched(clinic, actor),
    )
    return render(request, "histology/unmatched.html", page=page, counts=counts, where=where)


@router.get(f"{_UNMATCHED}/count")
def unmatched_count(clinic: ThisClinic, actor: Staff) -> Response:
    return Response(str(unmatched.count_unmatched(clinic, actor).waiting or ""), media_type="text/html")


@router.post(f"{_UNMATCHED}/dismiss")
def dismiss_results(request: Request, clinic: ThisClinic, actor: Staff, form: FormFields) -> Response:
    if not (ids := form.parse(Ticked).ids):
        raise Invalid("Tick the results to dismiss.")
    resolving.dismiss(clinic, actor, result_ids=ids, dismissal=form.parse(Dismissal))
    return redirect(request, _UNMATCHED, flash="Dismissed. The Dismissed tab can undo it.")


@router.get(f"{_UNMATCHED}/{{result_id}}")
def result_page(request: Request, clinic: ThisClinic, actor: Staff, result_id: UUID) -> Response:
    result = unmatched.read_unmatched(clinic, actor, result_id=result_id)
    waits = result.status is RowStatus.WAITING
    candidates = unmatched.find_candidates(clinic, actor, result_id=result_id) if waits else None
    return render(request, "histology/result.html", result=result, candidates=candidates)


@router.post(f"{_UNMATCHED}/{{result_id}}/candidates")
def search_candidates(
    request: Request, clinic: ThisClinic, actor: Staff, result_id: UUID, form: FormFields
) -> Response:
    candidates = unmatched.find_candidates(
        clinic, actor, result_id=result_id, search=form.text("search").strip()
    )
    return render(request, "histology/candidates.html", candidates=candidates)


@router.post(f"{_UNMATCHED}/{{result_id}}")
def resolve_result(
    request: Request, clinic: ThisClinic, actor: Staff, result_id: UUID, form: FormFields
) -> Response:
    cleared = {name: None for name in ("invasion", "breslow_mm", "margins") if not form.text(name).strip()}
    beside = {name: form.text("beside") == name for name in ("amend", "new_specimen")}
    remember = (bool(form.text("even_if_benign")) or None) if form.text("remember") else False
    new = form.parse(Resolution, remember=remember, **cleared, **beside)
    result = resolving.resolve(clinic, actor, result_id=result_id, new=new)
    if result.status is RowStatus.WAITING:
        return redirect(
            request, f"{_UNMATCHED}/{result_id}", flash="The diagnosis is saved. It still needs a case."
        )
    needs_plan = result.gravity is Gravity.CANCER or result.margins == "involved"
    return redirect(
        request, f"/cases/{result.case_id}" if needs_plan else _UNMATCHED, flash="The result is recorded."
    )


@router.post(f"{_UNMATCHED}/{{result_id}}/restore")
def restore_result(request: Request, clinic: ThisClinic, actor: Staff, result_id: UUID) -> Response:
    resolving.restore(clinic, actor, result_id=result_id)
    return redirect(request, f"{_UNMATCHED}/{result_id}", flash="It is back on the list.")


@router.post(f"{_UNMATCHED}/{{result_id}}/forget")
def forget_answer(request: Request, clinic: ThisClinic, actor: Staff, result_id: UUID) -> Response:
    resolving.forget_answer(clinic, actor, result_id=result_id)
    return redirect(request, f"{_UNMATCHED}?remembered=true", flash="That wording goes to a person again.")


@router.get("/cases/{case_id}/unmatched")
def unmatched_for_case(request: Request, clinic: ThisClinic, actor: Staff, case_id: UUID) -> Response:
    waiting = unmatched.list_for_case(clinic, actor, case_id=case_id)
    return render(request, "histology/for_case.html", waiting=waiting)


@router.post("/cases/{case_id}/histology")
def record_result(
    request: Request, clinic: ThisClinic, actor: Staff, case_id: UUID, form: FormFields
) -> Response:
    new = form.parse(NewHistology)
    results.record_histology(clinic, actor, case_id=case_id, new=new)
    return redirect(
        request, f"/cases/{case_id}", flash=f"The result is {'withdrawn' if new.withdrawn else 'recorded'}."
    )
