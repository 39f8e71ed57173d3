from pathlib import Path

from markdown_it import MarkdownIt

from ml.serving.bundle import load_bundle
from ml.serving.markdown import table
from ml.serving.model_card import model_card


def test_the_card_in_the_docs_is_the_shipped_bundles():
    assert (Path(__file__).parents[2] / "docs" / "model-card.md").read_text() == model_card(load_bundle())


def test_names_from_a_users_table_stay_text():
    html = MarkdownIt("js-default").render(table(["Name"], [["![x](http://a/b) | <b>\n# *y*"]]))
    assert "<td>![x](http://a/b) | &lt;b&gt; # *y*</td>" in html
