import base64
from typing import Annotated, Any
from uuid import UUID
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Depends, Path, Request, Response
from starlette.concurrency import run_in_threadpool

from app.fhir.capability import capability_statement
from app.fhir.elements import resource
from app.fhir.example import BUNDLE
from app.fhir.query import MAX_COUNT, SORTS, Query, Terms
from app.fhir.report import PDF
from app.fhir.resource_types import CODE_SYSTEM, RESOURCE_TYPES, CaseResourceType, ResourceType
from app.fhir.responses import FHIR_PREFIX, MEDIA_TYPE, FhirResource, FhirResponse, base_url, searchset
from app.fhir.search import read_binary, read_resource, search
from app.fhir.submission import submit_bundle
from app.http.dependencies import IdempotencyKey, ThisClinic
from app.http.downloads import pdf_report
from app.http.large_json import TAKES_ENCODED_IMAGE, media_type_of, read_json, spooled_body
from app.http.permissions import PUBLIC, Clinician, SearchingClinician
from app.http.routing import GuardedRoute
from app.platform.errors import UnsupportedType

_JPEG = "image/jpeg"
_FORM = "application/x-www-form-urlencoded"
_JSON_TYPES = (MEDIA_TYPE, "application/json")
_RESOURCE = {"$ref": f"#/components/schemas/{FhirResource.__name__}"}
router = APIRouter(
    prefix=FHIR_PREFIX,
    tags=["FHIR"],
    route_class=GuardedRoute,
    default_response_class=FhirResponse,
    responses={
        200: {"model": FhirResource},
        **{
            status: {"model": FhirResource, "description": "An OperationOutcome."}
            for status in ("4XX", "5XX")
        },
    },
)


@router.get("/metadata", dependencies=[PUBLIC])
def read_capabilities(request: Request) -> Response:
    """The CapabilityStatement: every resource type, search parameter and include."""
    return FhirResponse(capability_statement(base_url(request)))


@router.post("/", dependencies=[TAKES_ENCODED_IMAGE], include_in_schema=False)  # as many clients write it
@router.post(
    "",
    dependencies=[TAKES_ENCODED_IMAGE],
    openapi_extra={
        "requestBody": {"required": True, "content": {MEDIA_TYPE: {"schema": _RESOURCE, "example": BUNDLE}}}
    },
)
async def submit_transaction(
    clinic: ThisClinic, actor: Clinician, request: Request, idempotency_key: IdempotencyKey = None
) -> Response:
    """One case as a transaction Bundle: photos, a Patient, an order and Observations. Safe to retry."""
    if media_type_of(request) not in _JSON_TYPES:
        raise UnsupportedType(f"Send the Bundle as {MEDIA_TYPE}.")
    base = base_url(request)
    async with spooled_body(request) as body:
        case, answer = await clinic.gate.run(
            lambda: submit_bundle(
                clinic, actor, sent=read_json(body), idempotency_key=idempotency_key, base=base
            )
        )
    location = {"Location": f"{base}/DiagnosticReport/{case.id}"}
    return FhirResponse(answer, headers=location)


@router.get("/Binary/{id}", responses={200: {"model": FhirResource, "content": {_JPEG: {}, PDF: {}}}})
async def read_binary_content(clinic: ThisClinic, actor: Clinician, request: Request, id: UUID) -> Response:
    """A Media's JPEG or a report's PDF; or a Binary resource, if `Accept` or `_format` asks for JSON."""
    if jpeg := await run_in_threadpool(read_binary, clinic, actor, binary_id=id):
        response = Response(jpeg, media_type=_JPEG)
    else:
        response = await pdf_report(clinic, actor, case_id=id, zone=ZoneInfo("UTC"))
    if "json" not in request.query_params.get("_format", request.headers.get("Accept", "")):
        return response
    data = base64.b64encode(response.body).decode()
    return FhirResponse({**resource("Binary", id, contentType=response.media_type), "data": data})


async def _terms(request: Request) -> Terms:
    terms = request.query_params.multi_items()
    if request.method == "POST":
        if media_type_of(request) == _FORM:
            terms += [(name, str(value)) for name, value in (await request.form()).multi_items()]
        elif media_type_of(request).startswith("multipart/") or await request.body():
            raise UnsupportedType(f"Send the search as {_FORM}.")
    return terms


SearchTerms = Annotated[Terms, Depends(_terms)]


def _add_routes(kind: ResourceType) -> None:
    def read(clinic: ThisClinic, request: Request, id: Annotated[str, Path()]) -> Response:
        actor = getattr(request.state, "actor", None)
        return FhirResponse(read_resource(clinic, actor, kind=kind, resource_id=id))

    def find(clinic: ThisClinic, request: Request, terms: SearchTerms) -> Response:
        actor = getattr(request.state, "actor", None)
        return searchset(request, kind.name, terms, search(clinic, actor, query=Query.of(kind, terms)))

    def signed_in(_actor: SearchingClinician) -> None:
        pass

    readers = [PUBLIC if kind is CODE_SYSTEM else Depends(signed_in)]
    schemas = _search_schemas(kind)
    in_query = [{"name": name, "in": "query", "schema": schema} for name, schema in schemas.items()]
    in_body = {_FORM: {"schema": {"type": "object", "properties": schemas, "additionalProperties": False}}}
    router.get(
        f"/{kind.name}",
        name=f"search_{kind.name}",
        summary=f"Search {kind.name}",
        description=f"{kind.summary} An unknown parameter is refused.",
        dependencies=readers,
        openapi_extra={"parameters": in_query},
    )(find)
    router.post(
        f"/{kind.name}/_search",
        name=f"search_{kind.name}_by_post",
        summary=f"Search {kind.name} by POST",
        description="The same search, with its terms kept out of the address.",
        dependencies=[Depends(signed_in)],
        openapi_extra={"requestBody": {"content": in_body}},
    )(find)
    router.get(
        f"/{kind.name}/{{id}}",
        name=f"read_{kind.name}",
        summary=f"Read {kind.name}",
        description=kind.summary,
        dependencies=readers,
    )(read)


def _search_schemas(kind: ResourceType) -> dict[str, dict[str, Any]]:
    schemas: dict[str, dict[str, Any]] = {
        name: {"type": "string", "description": parameter.documentation}
        for name, parameter in kind.parameters.items()
    }
    if isinstance(kind, CaseResourceType):
        schemas["_count"] = {
            "type": "integer",
            "minimum": 0,
            "description": f"At most {MAX_COUNT} are given. With 0, only the total is.",
        }
        schemas["_sort"] = {"type": "string", "enum": list(SORTS)}
        includes = ["*", *(f"{kind.name}:{name}" for name in kind.includes)]
        schemas["_include"] = {"type": "array", "items": {"type": "string", "enum": includes}}
    return schemas


for served in RESOURCE_TYPES.values():
    _add_routes(served)
