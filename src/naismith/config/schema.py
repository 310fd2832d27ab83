"""The config's JSON Schema, for editors: python -m naismith.config.schema"""

import json
from typing import Any

from naismith.config.families import FAMILIES, SYNONYMS
from naismith.config.model import SAMPLER_NAMES
from naismith.config.study import Project


def schema_text() -> str:
    schema = Project.model_json_schema()
    parts: dict[str, Any] = schema["$defs"]
    for part in (schema, *parts.values()):
        if "properties" in part:
            part.setdefault("additionalProperties", False)
    parts["FamilyName"]["enum"], parts["SamplerName"]["enum"] = (
        [*FAMILIES, *SYNONYMS],
        SAMPLER_NAMES,
    )
    # What validators accept besides each type's full form.
    for name, part in parts.items():
        if name in ("Source", "Column") or name.startswith("NameList"):
            parts[name] = {"anyOf": [{"type": "string"}, part]}
    parts["ModelKeys"]["type"] = ["object", "null"]
    full = parts["Source"]["anyOf"][1]["properties"]
    full["sheet"] = {"type": ["string", "integer", "null"]}
    return json.dumps(
        {"$schema": "https://json-schema.org/draft/2020-12/schema"} | schema, indent=1
    )


if __name__ == "__main__":
    print(schema_text())
