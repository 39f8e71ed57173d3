"""SMART `system/` scopes, in the v1 and v2 syntax, and the scope that each request needs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

EVERY_TYPE = "*"
_V1_ACTIONS = {"read": "rs", "write": "cud", "*": "cruds"}
_SCOPE = re.compile(r"system/(\*|[A-Z][A-Za-z]{1,60})\.(read|write|\*|(?=.)c?r?u?d?s?)")
_ONE_TYPE = re.compile(r"/fhir/(?P<type>[A-Z][A-Za-z]+)(?:/_search|(?P<id>/[A-Za-z0-9.-]+))?/?")
# A chain, and any modifier that is not a type, such as `patient:identifier`, look into the other resource.
_REACHES_OTHER_TYPES = re.compile(r"_include|_revinclude|_has|.*\.|.*:(?!Patient\Z)", re.DOTALL)
# These answer with what was sent and what the model made of it, so they need no right to read.
_SUBMISSIONS = ("/api/v1/cases", "/api/v1/assess", "/fhir", "/fhir/Bundle")


@dataclass(frozen=True)
class Scope:
    resource_type: str
    actions: frozenset[str]  # of create, read, update, delete and search, by first letter

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """None for a scope that is not supported, such as `patient/` scopes and those with a query."""
        match = _SCOPE.fullmatch(text)
        return cls(match[1], frozenset(_V1_ACTIONS.get(match[2], match[2]))) if match else None

    def __str__(self) -> str:
        return f"system/{self.resource_type}.{''.join(a for a in 'cruds' if a in self.actions)}"


def actions_held(held: str, resource_type: str) -> frozenset[str]:
    scopes = filter(None, map(Scope.parse, held.split()))
    return frozenset().union(*(s.actions for s in scopes if s.resource_type in (EVERY_TYPE, resource_type)))


def covers(held: str, wanted: Scope) -> bool:
    return wanted.actions <= actions_held(held, wanted.resource_type)


def grant(*, registered: str, requested: str) -> str:
    """The requested scopes, cut down to those registered. One granted in full keeps its v1 or v2 syntax."""
    granted = []
    for text in requested.split():
        if wanted := Scope.parse(text):
            actions = wanted.actions & actions_held(registered, wanted.resource_type)
            if actions:
                granted.append(
                    text if actions == wanted.actions else str(Scope(wanted.resource_type, actions))
                )
            if wanted.resource_type == EVERY_TYPE:
                typed = (
                    s for s in map(Scope.parse, registered.split()) if s and s.resource_type != EVERY_TYPE
                )
                parts = (Scope(s.resource_type, (s.actions & wanted.actions) - actions) for s in typed)
                granted += [str(part) for part in parts if part.actions]
    return " ".join(dict.fromkeys(granted))


def scope_needed(method: str, path: str, parameters: Iterable[str], *, only_reads: bool) -> Scope:
    """Only a plain FHIR read or search stays within one type. Anything else may show a whole case."""
    if method == "POST" and path.rstrip("/") in _SUBMISSIONS:
        actions = "c"
    elif not only_reads:  # a change answers with the changed record
        actions = "rd" if method == "DELETE" else "cru"
    elif one_type := _ONE_TYPE.fullmatch(path):
        action = "r" if one_type["id"] else "s"
        others = any(map(_REACHES_OTHER_TYPES.match, parameters))
        return Scope(EVERY_TYPE if others else one_type["type"], frozenset(action))
    else:
        actions = "rs"
    return Scope(EVERY_TYPE, frozenset(actions))
