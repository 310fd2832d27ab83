"""What every section of the config shares: known keys only, and one-line errors."""

from collections.abc import Mapping
from os import PathLike
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from naismith.errors import InputError, unknown


def _plain_path(path: str) -> str:
    if set(path) & set("{}"):
        raise InputError("Snakemake cannot use a path with { or } in it")
    return path


type PathText = Annotated[
    str,
    Field(min_length=1),
    BeforeValidator(lambda path: str(path) if isinstance(path, PathLike) else path),
    AfterValidator(_plain_path),
]


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, str_strip_whitespace=True
    )
    # The key that plain text in place of the section stands for.
    shorthand: ClassVar[str | None] = None
    key_advice: ClassVar[str] = ""  # for an unknown key that is near no known one

    @model_validator(mode="before")
    @classmethod
    def _known_keys_only(cls, written: Any) -> Any:
        if written is None:
            return {}
        if cls.shorthand and isinstance(written, str | PathLike):
            written = {cls.shorthand: str(written)}
        if not isinstance(written, Mapping):
            return written
        valid = cls.keys_for(written)
        for key in written:
            if key not in valid:
                if str(key).endswith(")") and "(" not in str(key):
                    raise InputError(
                        f"YAML split a value at the comma before {key!r}; "
                        "inside [...] or {...}, put it in quotes"
                    )
                message = unknown("key", key, valid)
                is_lost = cls.key_advice and not message.endswith("?")
                raise InputError(f"{message}; {cls.key_advice}" if is_lost else message)
        return {key: value for key, value in written.items() if value is not None}

    @classmethod
    def keys_for(cls, written: Mapping[Any, Any]) -> list[str]:
        return list(cls.model_fields)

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
