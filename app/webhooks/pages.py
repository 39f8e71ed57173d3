from app.http.routing import page_router

router = page_router()
