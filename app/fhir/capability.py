"""What this server does, for /fhir/metadata."""

from importlib.metadata import version

from app.fhir.elements import HL7_SYSTEMS, Json, concept, resource
from app.fhir.resource_types import RESOURCE_TYPES, CaseResourceType, ResourceType
from app.fhir.responses import FHIR_PREFIX, MEDIA_TYPE
from app.http.urls import TOKEN_PATH
from app.platform.storage.tables import now

_STARTED = now()


def capability_statement(base: str) -> Json:
    token_url = base.removesuffix(FHIR_PREFIX) + TOKEN_PATH
    security = {
        "extension": [
            {
                "url": "http://fhir-registry.smarthealthit.org/StructureDefinition/oauth-uris",
                "extension": [{"url": "token", "valueUri": token_url}],
            }
        ],
        "service": [concept(f"{HL7_SYSTEMS}/restful-security-service", "SMART-on-FHIR", "SMART-on-FHIR")],
        "description": "Send an API key, or a token from SMART backend services, as a bearer token. "
        f"Discovery: {base}/.well-known/smart-configuration",
    }
    binary = {
        "type": "Binary",
        "interaction": [{"code": "read"}],
        "documentation": "A Media's JPEG, or a report's PDF.",
    }
    return resource(
        "CapabilityStatement",
        "lesionwise",
        name="Lesionwise",
        status="active",
        date=_STARTED,
        kind="instance",
        software={"name": "Lesionwise", "version": version("lesionwise")},
        implementation={"description": "Decision support for skin lesions", "url": base},
        fhirVersion="4.0.1",
        format=[MEDIA_TYPE, "json"],
        rest=[
            {
                "mode": "server",
                "security": security,
                "resource": [*map(_capability, RESOURCE_TYPES.values()), binary],
                "interaction": [{"code": "transaction", "documentation": "Submits one case."}],
            }
        ],
    )


def _capability(kind: ResourceType) -> Json:
    includes = kind.includes if isinstance(kind, CaseResourceType) else {}
    return {
        "type": kind.name,
        "documentation": kind.summary,
        "interaction": [{"code": "read"}, {"code": "search-type"}],
        "versioning": "no-version",
        "searchInclude": [f"{kind.name}:{name}" for name in includes],
        "searchParam": [
            {"name": name, "type": parameter.type, "documentation": parameter.documentation}
            for name, parameter in kind.parameters.items()
            if "." not in name  # a chain, not a parameter
        ],
    }
