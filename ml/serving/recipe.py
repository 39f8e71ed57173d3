"""How a bundle's image model is trained. The defaults made the shipped bundle."""

from enum import StrEnum

from pydantic import BaseModel, ConfigDict, Field


class Part(StrEnum):
    """What a training run makes anew."""

    ALL = "all"
    HEADS = "heads"
    BCC = "bcc"


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Schedule(Settings):
    backbone: str = Field(description="A timm model name.")
    epochs: int = Field(ge=1)
    learning_rate: float = 1e-4
    layer_decay: float = 0.8
    drop_path: float = 0.1
    batch_size: int = 64


class TeacherRecipe(Schedule):
    side: int = Field(description="Input size in pixels.")


class EncoderRecipe(Schedule):
    backbone: str = "vit_small_patch14_dinov2.lvd142m"
    pretrained: bool = True
    epochs: int = Field(68, ge=1)
    learning_rate: float = 2e-4
    layer_decay: float = 0.85
    drop_path: float = 0.05
    batch_size: int = 128
    patch_size: int = 16
    pool_after: int = Field(6, description="Blocks after which each 2x2 group of tokens becomes one.")
    int8_share: float = Field(0.25, description="The last share of training that simulates int8 arithmetic.")


class HeadsRecipe(Settings):
    members: int = 30
    # A quarter of the paper's widths: its heads read 50,176 features and ours read 128.
    width_ranges: tuple[tuple[int, int], ...] = ((128, 256), (32, 128), (16, 32))
    dropout: float = 0.25
    passes: int = 32
    views: int = Field(8, ge=1, description="Augmented views of each training image.")
    steps: int = 2000
    batch_size: int = 128
    label_weight: float = Field(0.1, description="The rest of the target is the encoder's own prediction.")


class Recipe(Settings):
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


RECIPES = {
    "full": Recipe(),
    "quick": Recipe(teachers=(), encoder=EncoderRecipe(epochs=4, learning_rate=1e-4, batch_size=64)),
}
