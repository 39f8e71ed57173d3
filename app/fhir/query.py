"""A parsed search. An unknown parameter is refused, since ignoring it would widen the result."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self
from uuid import UUID

from pydantic import TypeAdapter

from app.chart.reading import Condition
from app.fhir.elements import Json
from app.fhir.parameters import LAST_UPDATED, Predicate
from app.fhir.resource_types import RESOURCE_TYPES, CaseResourceType, ResourceType
from app.fhir.values import split
from app.platform.errors import BadRequest
from app.platform.schemas import Instant
from app.platform.storage.paging import decode_cursor, encode_cursor

Terms = Sequence[tuple[str, str]]
CURSOR = "_cursor"
MAX_COUNT = 200
SORTS = ("date", "-date", "_lastUpdated", "-_lastUpdated")
_MAX_VALUES = 200
_MAX_CHARACTERS = 20_000
_JSON_FORMATS = ("json", "application/json", "application/fhir+json", "application/fhir json")


class Position(NamedTuple):
    """The last resource of a page, after which the next page starts."""

    time: Instant
    case_id: UUID
    resource_id: str

    @property
    def cursor(self) -> str:
        return encode_cursor(self)


_POSITION = TypeAdapter(Position)


@dataclass
class Query:
    kind: ResourceType
    # The SQL conditions are grouped so that the search can choose its index.
    selective: list[Condition] = field(default_factory=list)  # each matches a few cases
    changed: list[Condition] = field(default_factory=list)  # on `_lastUpdated`
    broad: list[Condition] = field(default_factory=list)  # the rest
    predicates: list[Predicate] = field(default_factory=list)
    included: set[tuple[str, str]] = field(default_factory=set)  # an element, and its target's type or ""
    count: int = 50
    only_total: bool = False
    sort: str = ""
    after: Position | None = None

    @classmethod
    def of(cls, kind: ResourceType, terms: Terms) -> Self:
        text = ",".join(name + value for name, value in terms)
        if len(text) > _MAX_CHARACTERS or text.count(",") >= _MAX_VALUES:
            message = f"A search takes at most {_MAX_VALUES} values and {_MAX_CHARACTERS:,} characters."
            raise BadRequest(message, code="search_too_long")
        query = cls(kind)
        for name, value in terms:
            try:
                query._add(name, value)
            except ValueError as error:
                raise BadRequest(f"{name}: {error}", code="bad_search") from None
        query.sort = query.sort or ("_lastUpdated" if query.changed else "-date")
        return query

    def admits(self, built: Json) -> bool:
        return all(predicate(built) for predicate in self.predicates)

    def _add(self, name: str, value: str) -> None:
        match name:
            case "_format" if value not in _JSON_FORMATS:
                raise ValueError("Only JSON is served.")
            case "_format" | "_pretty" | "_total":
                pass
            case "_count":
                if not re.fullmatch("[0-9]{1,9}", value):
                    raise ValueError("It must be a whole number.")
                self.count = min(int(value), MAX_COUNT)
                self.only_total |= self.count == 0
            case "_summary" if value in ("count", "false"):
                self.only_total |= value == "count"
            case "_sort" if isinstance(self.kind, CaseResourceType):
                if value not in SORTS:
                    raise ValueError(f"Sort by one of: {', '.join(SORTS)}.")
                self.sort = value
            case "_include" if isinstance(self.kind, CaseResourceType):
                self._include(self.kind, value)
            case "_cursor":
                try:
                    self.after = decode_cursor(value, _POSITION)
                except ValueError:
                    raise ValueError("Follow the `next` link as it was given.") from None
            case _:
                self._filter(name, value)

    def _include(self, kind: CaseResourceType, value: str) -> None:
        offered = {f"{kind.name}:{name}": element for name, element in kind.includes.items()}
        untyped, _, target = value.rpartition(":")
        if value in ("*", f"{kind.name}:*"):
            self.included.update((element, "") for element in offered.values())
        elif value in offered:
            self.included.add((offered[value], ""))
        elif untyped in offered and target in RESOURCE_TYPES:
            self.included.add((offered[untyped], target))
        else:
            raise ValueError(f"It can be: {', '.join(['*', *offered])}.")

    def _filter(self, name: str, value: str) -> None:
        spelling = re.sub(r":identifier\Z", ".identifier", re.sub(r":Patient\b", "", name, count=1))
        if (parameter := self.kind.parameters.get(spelling)) is None:
            raise ValueError(f"{self.kind.name} is searched only by: {', '.join(self.kind.parameters)}.")
        values = split(value, ",")
        if not all(values) or "\0" in value:
            raise ValueError("A value must not be empty, nor contain the NUL character.")
        if parameter.where:
            group = (
                self.selective
                if parameter.selective
                else self.changed
                if parameter is LAST_UPDATED
                else self.broad
            )
            group.append(parameter.where(values))
        if parameter.predicate:
            self.predicates.append(parameter.predicate(values))
