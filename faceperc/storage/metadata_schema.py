"""The `about` object of a model file."""

from typing import Self

from pydantic import BaseModel, ConfigDict

from faceperc.instruments.model import ModelMetadata


class MetadataSchema(BaseModel):
    """The file's fields. They are mapped one by one, so that a rename cannot change the format."""

    model_config = ConfigDict(extra="forbid")

    test: str
    sample: str
    author: str = ""
    conditions: str = ""
    limits: tuple[str, ...] = ()
    simulated: bool = False
    score_column: str = ""
    whole_ages: bool = False
    age_column: str = ""
    # These are omitted unless they are set, so that other files load in earlier releases.
    whole_points: bool | None = None
    direction_assumed: bool | None = None
    instrument: str | None = None
    control_ages: tuple[float, float] | None = None

    @classmethod
    def from_metadata(cls, metadata: ModelMetadata) -> Self:
        """Convert `metadata` to the file's fields."""
        return cls(
            test=metadata.test,
            sample=metadata.sample,
            author=metadata.author,
            conditions=metadata.conditions,
            limits=metadata.limits,
            simulated=metadata.is_simulated,
            score_column=metadata.score_column,
            whole_ages=metadata.has_whole_ages,
            age_column=metadata.age_column,
            whole_points=metadata.has_whole_points or None,
            direction_assumed=metadata.is_direction_assumed or None,
            instrument=metadata.instrument or None,
            control_ages=metadata.control_ages,
        )

    def to_metadata(self) -> ModelMetadata:
        """Convert the file's fields to the model's metadata."""
        return ModelMetadata(
            test=self.test,
            sample=self.sample,
            author=self.author,
            conditions=self.conditions,
            limits=self.limits,
            is_simulated=self.simulated,
            score_column=self.score_column,
            has_whole_ages=self.whole_ages,
            age_column=self.age_column,
            has_whole_points=bool(self.whole_points),
            is_direction_assumed=bool(self.direction_assumed),
            instrument=self.instrument or "",
            control_ages=self.control_ages,
        )
