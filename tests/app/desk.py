"""Short ways to do a clinic's work over the REST API."""

from datetime import timedelta

from app.platform.storage.tables import now
from tests.app.arranged import arranged_case


def in_days(days):
    return str(now().date() + timedelta(days=days))


class Desk:
    def __init__(self, clinic, client):
        self.clinic, self.client = clinic, client

    def case(self, *outcomes, **options):
        return arranged_case(self.clinic, self.client.actor, *outcomes, **options)

    def get(self, case_id, part=""):
        return self.client.get(f"/api/v1/cases/{case_id}{part}")

    def post(self, case_id, part, **body):
        return self.client.post(f"/api/v1/cases/{case_id}/{part}", json=body)

    def do(self, case_id, part, **body):
        response = self.post(case_id, part, **body)
        assert response.is_success, response.text
        return response.json()

    def read(self, case):
        return self.get(case["id"]).json()

    def retake(self, case_id, image):
        return (
            self.client.post(f"/api/v1/cases/{case_id}/retake", files={"image": image})
            .raise_for_status()
            .json()
        )

    def withdraw(self, case_id, image_id):
        return self.client.delete(f"/api/v1/cases/{case_id}/images/{image_id}").raise_for_status().json()

    def move(self, case_id, **filing):
        return self.client.put(f"/api/v1/cases/{case_id}/filing", json=filing).raise_for_status().json()

    def plan(self, case_id, action, **body):
        return self.do(case_id, "plans", action=action, **body)

    def verdict(self, case_id, decision, **body):
        self.do(case_id, "referrals")
        return self.do(case_id, "verdicts", decision=decision, **body)

    def lists_holding(self, case_id):
        lists = self.client.get("/api/v1/worklists").json()
        return [work["name"] for work in lists if case_id in [case["id"] for case in work["first"]]]
