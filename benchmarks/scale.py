"""Whether lists, searches and the dashboard take longer when a clinic holds a hundred times as much."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial
from statistics import median
from typing import Any

from app.platform.storage.tables import now
from benchmarks.clinics import CASES_A_DAY, DATABASES, Caller, Practice, empty_practice, work_one_day
from benchmarks.multiply import multiply
from benchmarks.timing import seconds

SMALL, LARGE = 10_000, 1_000_000
TARGET = 2
# After ten runs of a statement Postgres may change to a plan that it keeps, so most rounds come after that.
_ROUNDS, _FEWEST_ROUNDS, _MS_FOR_A_REQUEST = 25, 5, 4000
_PATIENT, _EXTERNAL_ID = "mrn-12-50", "visit-18-50"  # of fifty days ago

Request = Callable[[], object]


def main() -> None:
    for database in DATABASES:
        with empty_practice(database) as small, empty_practice(database) as large:
            for practice, cases in (small, SMALL), (large, LARGE):
                work_one_day(practice.system)
                multiply(practice.clinic.db, days=cases // CASES_A_DAY)
            _compare(database, small, large)
            for practice, cases in (small, SMALL), (large, LARGE):
                _report_erasure(practice.system, cases)


def _compare(database: str, small: Practice, large: Practice) -> None:
    print(f"\n| {database} | ms at {SMALL:,} | ms at {LARGE:,} | Ratio |\n|---|--:|--:|--:|")
    of_small, of_large = _requests(small), _requests(large)
    for name in of_small:
        before, after = _in_turn(of_small[name], of_large[name])
        missed = " MISSED" if after > TARGET * before else ""
        print(f"| {name} | {before:.1f} | {after:.1f} | {after / before:.2f}{missed} |", flush=True)
    month, year = _in_turn(*(_get(large.system, "/api/v1/dashboard", days=days) for days in (35, 350)))
    print(f"\nAt {LARGE:,} cases, a dashboard of ten times the days takes {year / month:.1f} times as long.")


def _in_turn(*requests: Request) -> list[float]:
    """Median milliseconds. They alternate, so that other load falls on each alike. One round warms up."""
    rounds: list[list[float]] = []
    while len(rounds) <= (_ROUNDS if sum(map(sum, rounds)) < _MS_FOR_A_REQUEST else _FEWEST_ROUNDS):
        rounds.append([1000 * seconds(request) for request in requests])
    return [median(times) for times in zip(*rounds[1:], strict=True)]


def _report_erasure(caller: Caller, cases: int) -> None:
    patient = caller.post("/cases/search", patient_identifier=_PATIENT)["items"][0]["patient"]

    def erase() -> None:
        if not caller.post(f"/patients/{patient['id']}/erasure", confirmation=_PATIENT)["complete"]:
            raise RuntimeError("The erasure did not finish. Is the disk full?")

    took, slowest = caller.uploading_during(erase)
    print(f"Erasure at {cases:,} cases: {took:.2f} s; slowest upload meanwhile {slowest:.2f} s.", flush=True)


def _get(caller: Caller, path: str, **query: Any) -> Request:
    return partial(caller.send, "GET", path, params=query or None)


def _requests(practice: Practice) -> dict[str, Request]:
    page, api = partial(_get, practice.browser), partial(_get, practice.system)
    newcomer = partial(_get, practice.newcomer)
    form, post = partial(practice.browser.send, "POST"), practice.system.post
    case = post("/cases/search", external_id=_EXTERNAL_ID)["items"][0]
    earlier = f"{now() - timedelta(days=50):%Y-%m-%dT%H:%M:%SZ}"
    return {
        "Queue page": page("/queue"),
        "Queue": api("/api/v1/queue"),
        "Queue, overdue": api("/api/v1/queue?only=overdue"),
        "Queue, claimed by me (none)": api("/api/v1/queue?only=mine"),
        "Queue counts": api("/api/v1/queue/counts"),
        "Home page": page("/home?mine=false"),
        "Home page, mine (none)": page("/home?mine=true"),
        "Work lists": api("/api/v1/worklists"),
        "Case list page": page("/cases"),
        "Case page": page(f"/cases/{case['id']}"),
        "Cases": api("/api/v1/cases"),
        "Cases, 50 days back": api("/api/v1/cases", created_before=earlier),
        "Cases by status": api("/api/v1/cases?status=needs_plan"),
        "Cases by status and outcome": api("/api/v1/cases?status=planned&outcome=suspicious"),
        "Cases by status and outcome (none)": api("/api/v1/cases?status=planned&outcome=retake"),
        "Cases by outcome and urgency (none)": api("/api/v1/cases?outcome=likely_benign&urgency=urgent"),
        "Cases by standing": api("/api/v1/cases?standing=suspicious"),
        "Cases by standing and status (none)": api("/api/v1/cases?standing=retake&status=reviewed"),
        "Feared discharges": api("/api/v1/feared-discharges"),
        "Cases by three filters": api("/api/v1/cases?status=planned&outcome=suspicious&urgency=urgent"),
        "Cases by status, mine (none)": page("/cases?status=planned&mine=true"),
        "Cases of a new key (none)": newcomer("/api/v1/cases?status=planned"),
        "Change feed": api("/api/v1/cases", changed_since=earlier),
        "Histology page": page("/histology"),
        "Case search page": partial(form, "/cases/search", data={"patient_identifier": _PATIENT}),
        "Case search by patient": partial(post, "/cases/search", patient_identifier=_PATIENT),
        "Case search by external id": partial(post, "/cases/search", external_id=_EXTERNAL_ID),
        "Patient list page": page("/patients"),
        "Patients of a new key (none)": newcomer("/api/v1/patients"),
        "Patient search page": partial(form, "/patients/search", data={"identifier": "mrn-1"}),
        "Patient search": partial(post, "/patients/search", identifier="mrn-1"),
        "Patient page": page(f"/patients/{case['patient']['id']}"),
        "FHIR reports": api("/fhir/DiagnosticReport"),
        "FHIR reports by patient": api(f"/fhir/DiagnosticReport?patient.identifier={_PATIENT}&_include=*"),
        "FHIR reports by identifier": api(f"/fhir/DiagnosticReport?identifier={_EXTERNAL_ID}"),
        "FHIR reports by status and date": api(f"/fhir/DiagnosticReport?status=final&date=lt{earlier}"),
        "FHIR reports by two statuses": api("/fhir/DiagnosticReport?status=final,preliminary"),
        "FHIR reports changed since": api(f"/fhir/DiagnosticReport?_lastUpdated=ge{earlier}"),
        "FHIR reports of a new key (none)": newcomer("/fhir/DiagnosticReport?status=final"),
        "Change feed of a new key (none)": newcomer("/api/v1/cases", changed_since="2000-01-01T00:00:00Z"),
        "FHIR patients": api("/fhir/Patient"),
        "FHIR patient by identifier": api(f"/fhir/Patient?identifier={_PATIENT}"),
        "FHIR observations by patient": api(f"/fhir/Observation?patient={case['patient']['id']}"),
        "FHIR service requests": api("/fhir/ServiceRequest"),
        "FHIR open tasks": api("/fhir/Task?status=requested"),
        "Audit page": page("/admin/audit"),
        "Audit by action": api("/api/v1/audit?action=case.reviewed"),
        "Audit by patient": partial(post, "/audit/search", patient_identifier=_PATIENT),
        "Dashboard page, 30 days": page("/admin/dashboard"),
        "Dashboard, 30 days": api("/api/v1/dashboard"),
    }
