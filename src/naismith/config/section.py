"""What every section of the config shares: known keys only, and one-line errors."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from naismith.errors import InputError, unknown


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, str_strip_whitespace=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys_only(cls, written: Any) -> Any:
        if written is None:
            return {}
        written = cls.expand(written)
        if not isinstance(written, Mapping):
            return written
        for key in written:
            if key not in cls.model_fields:
                if str(key).endswith(")") and "(" not in str(key):
                    raise InputError(
                        f"YAML split a value at the comma before {key!r}; "
                        "inside [...] or {...}, put it in quotes"
                    )
                raise InputError(unknown("key", key, cls.model_fields))
        return {key: value for key, value in written.items() if value is not None}

    @classmethod
    def expand(cls, written: Any) -> Any:
        """Turn a shorthand for this section into its mapping."""
        return written

    @classmethod
    def parse(cls, written: Any) -> Self:
        try:
            return cls.model_validate(written)
        except ValidationError as failure:
            raise InputError(_first_error(failure)) from None


def _first_error(failure: ValidationError) -> str:
    error = failure.errors()[0]
    # Parts in brackets or angle brackets name a branch of a union, not a key.
    path = ".".join(str(part) for part in error["loc"] if not str(part).startswith(("[", "<")))
    match error["type"]:
        case "value_error":
            cause = str(error["ctx"]["error"])
        case "missing":
            cause = "this key is required"
        case "model_type" | "dict_type":
            cause = f"expected `key: value` pairs, not {error['input']!r:.60}"
        case "list_type":
            cause = f"expected a list in [...], not {error['input']!r:.60}"
        case _:
            cause = f"{error['msg'].replace('Input should', 'should')}, not {error['input']!r:.60}"
    return f"{path}: {cause}" if path else cause
