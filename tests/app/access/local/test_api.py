def test_a_key_is_shown_once_and_works_until_revoked(api, anonymous):
    admin = api("admin")
    key = admin.post("/api/v1/keys", json={"name": "EHR", "role": "clinician"}).json()
    bearer = {"Authorization": f"Bearer {key['token']}"}
    assert anonymous.get("/api/v1/me", headers=bearer).json()["name"] == "EHR"
    listed = admin.get("/api/v1/keys")
    assert key["id"] in listed.text
    assert key["token"] not in listed.text
    admin.delete(f"/api/v1/keys/{key['id']}")
    assert anonymous.get("/api/v1/me", headers=bearer).status_code == 401


def test_an_address_is_one_user_in_any_letter_case(api):
    admin = api("admin")
    user = admin.post("/api/v1/users", json={"email": "Ann@example.org", "role": "reviewer"}).json()
    again = admin.post("/api/v1/users", json={"email": "ann@EXAMPLE.org", "role": "admin"})
    assert again.json()["code"] == "email_taken"
    assert admin.get("/api/v1/users").json() == [user]
    assert admin.post(f"/api/v1/users/{user['id']}/password-link").json()["path"].startswith("/password/")


def test_a_key_is_narrowed_at_once_and_never_widened(api):
    admin, client = api("admin"), api("reviewer")
    path = f"/api/v1/keys/{client.actor.id}"
    assert admin.patch(path, json={"role": "clinician", "read_only": True}).status_code == 200
    for wider in ({"role": "reviewer"}, {"read_only": False, "own_cases_only": True}):
        assert admin.patch(path, json=wider).json()["code"] == "key_widened"
    me = client.get("/api/v1/me").json()
    assert (me["role"], me["read_only"], me["own_cases_only"]) == ("clinician", True, False)
