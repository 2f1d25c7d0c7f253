"""Names for the OpenAPI document's schemas. Left alone, two classes of one name would share the first one's schema."""

from typing import Any

from drf_spectacular.contrib.pydantic import PydanticExtension
from drf_spectacular.plumbing import ResolvedComponent
from pydantic.json_schema import CoreModeRef, DefsRef, GenerateJsonSchema

_holders: dict[str, str] = {}  # by name, the path of the class that has it


def name_for(path: str) -> str:
    """The class's own name; or, if another has that, with as much of its path as tells them apart."""
    words = [word[0].upper() + word[1:] for word in path.replace("_", ".").split(".") if word]
    names = ("".join(words[-count:]) for count in range(1, len(words) + 1))
    return next(name for name in names if _holders.setdefault(name, path) == path)


class DistinctNames(GenerateJsonSchema):
    def get_defs_ref(self, core_mode_ref: CoreModeRef) -> DefsRef:
        ref = super().get_defs_ref(core_mode_ref)
        if "[" not in (path := core_mode_ref[0].rpartition(":")[0]):  # a generic's name holds its arguments' too
            self._prioritized_defsref_choices[ref].insert(0, DefsRef(name_for(path)))
        return ref


class DistinctComponents(PydanticExtension):
    priority = 1

    def get_name(self, auto_schema: Any, direction: str) -> str:
        super().get_name(auto_schema, direction)
        return name_for(f"{self.target.__module__}.{self.target.__qualname__}")

    def map_serializer(self, auto_schema: Any, direction: str) -> dict[str, Any]:
        schema: dict[str, Any] = self.target.model_json_schema(
            ref_template="#/components/schemas/{model}", mode="serialization", schema_generator=DistinctNames
        )
        for name, part in schema.pop("$defs", {}).items():
            auto_schema.registry.register_on_missing(ResolvedComponent(name, ResolvedComponent.SCHEMA, part, name))
        return schema
