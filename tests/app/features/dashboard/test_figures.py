import pytest
from sqlalchemy import event

from app.features.dashboard.figures import read_dashboard
from app.features.dashboard.schemas import DashboardQuery
from tests.app.arranged import arranged_case


@pytest.fixture
def admin(api):
    return api("admin")


@pytest.fixture
def add(admin, clinic):
    def case(*outcomes, histology=None, verdict=None, **facts):
        url = f"/api/v1/cases/{arranged_case(clinic, admin.actor, *outcomes, **facts)}"
        if histology:
            admin.post(f"{url}/histology", json={"diagnosis": histology}).raise_for_status()
        if verdict:
            admin.post(f"{url}/verdicts", json={"decision": verdict}).raise_for_status()
        return url

    return case


def figures(admin, days=7):
    return admin.get("/api/v1/dashboard", params={"days": days}).json()


def counted(share):
    return share["count"], share["total"]


def test_volume_and_rates_by_day_and_by_week(admin, add):
    add("uncertain", unfamiliarity=1.4)
    add("retake", "suspicious", days_ago=2)
    add("suspicious", days_ago=2)
    add("likely_benign", second_read=True, days_ago=5)
    add("uncertain", days_ago=9)
    week = figures(admin)
    assert [step["cases"] for step in week["steps"]] == [0, 1, 0, 0, 2, 0, 1]
    rates = {
        name: counted(week["total"][name]) for name in ("referred", "retakes", "unfamiliar", "suspicious")
    }
    assert rates == {"referred": (1, 4), "retakes": (1, 4), "unfamiliar": (1, 3), "suspicious": (1, 3)}
    assert [step["cases"] for step in figures(admin, days=40)["steps"]] == [0, 0, 0, 0, 1, 4]


def test_turnaround_and_second_reads(admin, add):
    for days in (0, 0.5, 2):
        add("uncertain", days_ago=days, verdict="monitor")
    add("uncertain", days_ago=5)
    for verdict in ("discharge", "biopsy"):
        add("likely_benign", second_read=True, verdict=verdict)
    shown = figures(admin)
    overall, urgent, soon, _ = shown["turnaround"]
    assert (urgent["median_minutes"], urgent["ninetieth_percentile_minutes"]) == (720, 2448)
    assert [counted(each["on_time"]) for each in (overall, urgent, soon)] == [(4, 5), (2, 3), (0, 0)]
    assert [wait["answers"] for wait in shown["waits"]] == [3, 0, 1, 1, 0, 0]
    assert counted(shown["second_reads"]["escalated"]) == (1, 2)


def test_accuracy_counts_standing_results_and_forgives_no_earlier_miss(admin, add):
    add("suspicious", histology="mel")
    add("uncertain", histology="other_malignant")
    add("likely_benign", "suspicious", histology="mel")
    add("likely_benign", histology="nv")
    add("retake", histology="bcc")
    add("likely_benign")
    add("likely_benign", histology="scc", days_ago=400)
    corrected = add("suspicious", histology="bcc")
    amends = admin.get(corrected).json()["histology"]["id"]
    admin.post(f"{corrected}/histology", json={"diagnosis": "bkl", "amends": amends})
    shown = figures(admin)
    names = "sensitivity", "melanoma_sensitivity", "specificity"
    assert [counted(shown["accuracy"][name]) for name in names] == [(2, 3), (1, 2), (1, 2)]
    assert shown["missed_cancers"] == 2


def test_drift_sets_the_period_against_the_one_before_and_the_calibration(admin, add, clinic):
    add("likely_benign"), add("uncertain"), add("retake"), add("suspicious", days_ago=10)
    drift = figures(admin)["drift"]
    assert [band["now"] for band in drift["bands"]] == [1, 0, 0, 0, 1, 0, 0, 0]
    assert [band["period_before"] for band in drift["bands"]] == [0] * 7 + [1]
    calibration = clinic.model.current().assessor.bundle.calibration_scores()
    assert sum(band["calibration"] for band in drift["bands"]) == len(calibration)
    assert drift["against_calibration"] is None


@pytest.mark.parametrize("database_url", [None])
def test_only_the_periods_rows_are_read(clinic):
    queries = []
    event.listen(clinic.db.engine, "before_cursor_execute", lambda *call: queries.append(call[2:4]))
    read_dashboard(clinic, query=DashboardQuery())
    over_cases = [query for query in queries if "cases" in query[0] or "referrals" in query[0]]
    assert len(over_cases) == 8
    with clinic.db.engine.connect() as connection:
        for statement, parameters in over_cases:
            plan = [
                step[-1] for step in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {statement}", parameters)
            ]
            of_all_time = "missed_at" in statement or "feared_discharge_at" in statement
            assert ("_at>?" if of_all_time else "_at>? AND") in plan[0], plan
            assert not any(step.startswith("SCAN") for step in plan), plan
