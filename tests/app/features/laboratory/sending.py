import json
from datetime import timedelta

from app.platform.storage.tables import now
from tests.samples import all_pages

UNMATCHED = "/api/v1/histology/unmatched"


def send(client, table, columns=None, path="import", **options):
    form = {"columns": json.dumps(columns)} if columns else {}
    files = {"file": ("results", table)}
    return client.post(f"/api/v1/histology/{path}", files=files, data=form, params=options)


def keep(client, table, **options):
    return send(client, table, keep_unmatched=True, **options).raise_for_status().json()


def recorded(client):
    return {case["id"]: case["histology"]["diagnosis"] for case in all_pages(client, "/api/v1/histology")}


def waiting(client, **query):
    return all_pages(client, UNMATCHED, **query)


def act(client, result, what, **body):
    return client.post(f"{UNMATCHED}/{result['id']}/{what}", json=body)


def problems(response):
    assert response.status_code == 422, response.text
    return {error["field"]: error["message"] for error in response.json()["errors"]}


def ago(days):
    return (now() - timedelta(days=days)).date()
