"""Read a project's config and merge overlays over it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from naismith.config.model import merge_priors
from naismith.config.study import Project
from naismith.errors import InputError, located

CONFIG = Path("config/config.yaml")
_ORIGINS = {"path", "url"}  # another file shares no options with the one that it replaces


class _DatesAsText(SafeConstructor):
    pass


_DatesAsText.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)


def load_project(overlays: Sequence[Path] = (), overrides: Mapping[str, Any] = {}) -> Project:
    """The config in the current folder, then each overlay file, then `overrides`."""
    paths = [CONFIG, *overlays] if CONFIG.exists() or not overlays else list(overlays)
    written: dict[str, Any] = {}
    for path in paths:
        with located(str(path)):
            written = merge(written, _read(path))
    with located(" + ".join(map(str, paths))):
        return Project.parse(merge(written, overrides))


def merge(base: Mapping[str, Any], overlay: Mapping[str, Any]) -> dict[str, Any]:
    """Mappings merge key by key, null removes a key, and any other value replaces it."""
    merged = dict(base)
    for key, value in overlay.items():
        old = base.get(key)
        if value is None and key in base:
            del merged[key]
        elif isinstance(old, Mapping) and isinstance(value, Mapping) and not _ORIGINS & {*value}:
            merged[key] = merge_priors(old, value) if key == "priors" else merge(old, value)
        else:
            merged[key] = value
    return merged


def _read(path: Path) -> Mapping[str, Any]:
    # YAML 1.2, unlike Snakemake's reader: 1e-3 is a number, `no` is text, a repeated key fails.
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _DatesAsText
    try:
        written = yaml.load(path)
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})") from None
    except MarkedYAMLError as error:
        cause = str(error.problem).partition(" with value")[0]
        raise InputError(f"line {error.problem_mark.line + 1}: {cause}") from None
    except YAMLError:
        raise InputError("is not UTF-8 text") from None
    if not isinstance(written, Mapping):
        raise InputError("expected `key: value` pairs, such as `studies:`")
    return written
