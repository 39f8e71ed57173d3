"""Short ways to work on a visit over the REST API."""

import itertools

from tests.scripted import picture_ending

_SEEDS = itertools.count()


class Visiting:
    def __init__(self, client, identifier="A-17", **patient):
        self.client = client
        whose = {"patient": {"identifier": identifier, **patient}}
        opened = client.post("/api/v1/visits", json=whose).raise_for_status().json()
        self.id, self.patient_id, self.path = (
            opened["id"],
            opened["patient"]["id"],
            f"/api/v1/visits/{opened['id']}",
        )

    def read(self):
        return self.client.get(self.path).raise_for_status().json()

    def upload(self, image, **fields):
        return self.client.post(f"{self.path}/photos", files={"image": image}, data=fields)

    def drop(self, outcome="likely_benign", **fields):
        """The id of a new photo in the tray."""
        return (
            self.upload(picture_ending(outcome, next(_SEEDS) % 12), **fields).raise_for_status().json()["id"]
        )

    def place(self, photo_id, **to):
        return self.client.post(f"{self.path}/photos/{photo_id}/place", json=to)

    def lesion(self, outcome="likely_benign", **to):
        """The case that a new photo makes or joins."""
        placed = self.place(self.drop(outcome, amend=True), **to or {"region": "Left scapula"})
        return placed.raise_for_status().json()

    def move(self, case, **to):
        return self.client.put(f"{self.path}/cases/{case['id']}/place", json=to)

    def plan(self, case, action, **body):
        self.client.post(
            f"/api/v1/cases/{case['id']}/plans", json={"action": action, **body}
        ).raise_for_status()

    def discharge(self, case_ids=None):
        seen = {"case_ids": case_ids or self.read()["dischargeable_ids"]}
        return self.client.post(f"{self.path}/discharge", json=seen).raise_for_status().json()

    def sign(self, **body):
        return self.client.post(f"{self.path}/signatures", json={"version": self.read()["version"], **body})

    def is_unfinished(self):
        listed = self.client.get("/api/v1/visits", params={"unfinished": True}).json()["items"]
        return self.id in [visit["id"] for visit in listed]
