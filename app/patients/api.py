from app.http.routing import api_router

router = api_router("Patients")
