"""A bundle's model card, in Markdown."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ml.serving import markdown
from ml.serving.bundle import Bundle
from ml.serving.figures import Figures, figures_of

# With fewer cancers than this, even missing none leaves a miss rate of 10% within the interval.
THIN_BELOW = 35

TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parents[1]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {"cell": markdown.cell, "source": lambda name: markdown.cell(markdown.source_name(name))}


def model_card(bundle: Bundle, figures: Figures | None = None) -> str:
    """With the figures that the bundle carries, unless others are given."""
    return TEMPLATES.get_template("serving/model_card.md.jinja").render(
        version=bundle.version,
        model=bundle.model,
        sources={use.source for use in bundle.model.data},
        learnt_from={use.source for use in bundle.model.data if use.stage != "calibration"},
        figures=figures or figures_of(bundle),
        thin_below=THIN_BELOW,
    )
