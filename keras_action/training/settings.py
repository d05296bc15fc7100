"""Checked settings, and the TOML file that holds them."""

import tomllib
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from keras_action.errors import UsageError
from keras_action.files import PathLike


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def from_file(cls, path: PathLike) -> Self:
        try:
            settings = tomllib.loads(Path(path).read_text("utf-8-sig"))
        except OSError as error:
            raise UsageError(f"{path}: {error.strerror}; give the path of a recipe, such as those in zoo/") from error
        except ValueError as error:
            raise UsageError(f"{path}: not TOML in UTF-8 ({error}); write lines such as `epochs = 10`") from error
        return cls._checked(settings, f"{path}: ")

    @classmethod
    def _checked(cls, settings: dict[str, Any], where: str) -> Self:
        try:
            return cls(**settings)
        except ValidationError as error:
            first = error.errors()[0]
            unknown = first["type"] == "extra_forbidden"
            cause = f"no such setting; choose from {', '.join(cls.model_fields)}" if unknown else first["msg"]
            raise UsageError(f"{where}{first['loc'][0]} = {first['input']!r}: {cause}") from error
