"""How a bundle's image model is trained."""

from enum import StrEnum
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field


class Part(StrEnum):
    """What a training run makes anew."""

    ALL = "all"
    SECOND = "second"
    HEADS = "heads"
    BCC = "bcc"


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Schedule(Settings):
    backbone: str = Field(description="A timm model name.")
    epochs: float = Field(gt=0)
    cool_down_share: float = Field(0.2, gt=0, le=1, description="The last part, as the rate falls to 0.")
    learning_rate: float = 1e-4
    layer_decay: float = 0.8
    drop_path: float = 0.1
    batch_size: int = 64


class TeacherRecipe(Schedule):
    side: int = Field(description="Input size in pixels.")


class EncoderRecipe(Schedule):
    backbone: str = "vit_small_patch14_dinov2.lvd142m"
    pretrained: bool = True
    epochs: float = Field(68, gt=0)
    learning_rate: float = 2e-4
    layer_decay: float = 0.85
    drop_path: float = 0.05
    batch_size: int = 128
    patch_size: int = 16
    frozen_blocks: int = Field(0, description="So many of the first blocks keep their public weights.")
    pool_after: int = Field(6, description="Blocks after which each 2x2 group of tokens becomes one.")
    int8_share: float = Field(0.25, description="The last share of training that simulates int8 arithmetic.")


class HeadsRecipe(Settings):
    members: int = 30
    # A quarter of the EMCD paper's widths: its heads read 50,176 features and ours read 128.
    width_ranges: tuple[tuple[int, int], ...] = ((128, 256), (32, 128), (16, 32))
    dropout: float = 0.25
    passes: int = 32
    views: int = Field(8, ge=1, description="Augmented views of each training image.")
    max_images: int | None = Field(None, description="Learn from a sample, which favours rare classes.")
    steps: int = 2000
    batch_size: int = 128
    label_weight: float = Field(0.1, description="The rest of the target is the encoder's own prediction.")


class SecondEncoder(Settings):
    """Learns from the labels alone, apart from the quick encoder, so that the two make different errors."""

    encoder: EncoderRecipe = EncoderRecipe(
        epochs=2.1,
        cool_down_share=0.4,
        learning_rate=1e-4,
        drop_path=0.0,
        batch_size=32,
        frozen_blocks=5,
        pool_after=5,
        int8_share=0.03,
    )
    heads: HeadsRecipe = HeadsRecipe(views=1, max_images=2500, steps=600, label_weight=0.3)


class Recipe(Settings):
    """`teachers`, `encoder` and `heads` make the quick encoder."""

    seed: int = 0
    teachers: tuple[TeacherRecipe, ...] = (
        TeacherRecipe(backbone="vit_base_patch14_dinov2.lvd142m", side=280, epochs=12, learning_rate=6e-5),
        TeacherRecipe(
            backbone="convnext_tiny.fb_in22k", side=288, epochs=20, learning_rate=3e-4, layer_decay=0.9
        ),
        TeacherRecipe(backbone="vit_base_patch14_dinov2.lvd142m", side=224, epochs=15, learning_rate=6e-5),
    )
    encoder: EncoderRecipe = EncoderRecipe()
    heads: HeadsRecipe = HeadsRecipe()
    second: SecondEncoder | None = None

    def with_second_epochs(self, epochs: float) -> "Recipe":
        second = self.second or SecondEncoder()
        encoder = second.encoder.model_copy(update={"epochs": epochs})
        return self.model_copy(update={"second": second.model_copy(update={"encoder": encoder})})

    @property
    def branches(self) -> list["Branch"]:
        quick = Branch(0, self.seed, self.teachers, self.encoder, self.heads)
        if self.second is None:
            return [quick]
        return [quick, Branch(1, self.seed + 1, (), self.second.encoder, self.second.heads)]


class Branch(NamedTuple):
    """All that makes one of a bundle's encoders and its heads."""

    number: int  # its place in the bundle, from 0
    seed: int
    teachers: tuple[TeacherRecipe, ...]
    encoder: EncoderRecipe
    heads: HeadsRecipe


RECIPES = {
    "full": Recipe(second=SecondEncoder()),
    "quick": Recipe(
        teachers=(),
        encoder=EncoderRecipe(epochs=4, learning_rate=1e-4, batch_size=64),
        second=SecondEncoder(),
    ),
}
