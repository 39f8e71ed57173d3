"""The model card, from Markdown to the page's own markup."""

from markupsafe import Markup

from app.features.models.choices import describe_model
from app.features.models.schemas import ModelWithCard
from app.platform.clinic import Clinic
from ml.serving import markdown
from ml.serving.model_card import model_card

_TABLE = '<div class="table-scroll" role="group" aria-label="Table" tabindex="0"><table class="table">'


def read_card(clinic: Clinic) -> ModelWithCard:
    model = clinic.model.current()
    return ModelWithCard(**dict(describe_model(clinic, model)), card=model_card(model.assessor.bundle))


def card_html(card: str) -> Markup:
    parser = markdown.parser()
    parser.add_render_rule("table_open", lambda *_: _TABLE)
    parser.add_render_rule("table_close", lambda *_: "</table></div>")
    tokens = parser.parse(card)
    if tokens and tokens[0].tag == "h1":  # the page has its own title
        del tokens[:3]
    for index, token in enumerate(tokens):
        if token.type == "th_open" and not tokens[index + 1].content:  # a blank corner heads nothing
            token.tag = tokens[index + 2].tag = "td"
        # The content security policy refuses the style with which a column is aligned.
        if token.attrs.pop("style", None) == "text-align:right":
            token.attrs["class"] = "number"
    return Markup(parser.renderer.render(tokens, parser.options, {}))
