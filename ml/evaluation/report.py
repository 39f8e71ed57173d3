"""The output of `lesionwise evaluate`: a self-contained page, its figures as JSON, and the model card."""

import base64
import json
from pathlib import Path

from ml.evaluation.bcc.study import run_study
from ml.evaluation.emcd_study import run_emcd_study
from ml.evaluation.figures import measure
from ml.evaluation.nevus_task import Answers
from ml.evaluation.paper_tables import (
    PAPER_THRESHOLD,
    Table,
    base_network_table,
    bcc_table,
    uncertainty_table,
)
from ml.evaluation.plots import bundle_plots, uncertainty_plots
from ml.serving import markdown
from ml.serving.assessor import Assessor
from ml.serving.bundle import Bundle
from ml.serving.model_card import TEMPLATES, model_card
from ml.training.datasets import Datasets


def write_report(
    bundle: Bundle, data: Datasets, out: Path, *, papers: bool = True, pad_ufes: Path | None = None
) -> None:
    assessor = Assessor(bundle, threads=1)
    figures, assessed = measure(assessor, data)
    sources = assessed.scored.by(lambda row: markdown.source_name(row.source))
    methods = {
        f"Served, {name}": Answers.served(source) for name, source in sources.items() if source.classed.rows
    }
    tables: dict[str, Table] = {}
    if papers:
        study = run_emcd_study(assessor.image_model.networks[0], data)
        source = markdown.source_name(study.source)
        methods = {**study.methods, f"Served, {source}": Answers.served(sources[source])}
        title = f"EMCD paper, Table 1: the base network over {len(study.base_runs)} runs on {source}"
        tables[title] = base_network_table(study.base_runs)
    tables[f"EMCD paper, Table 2: uncertainty at an entropy of {PAPER_THRESHOLD}"] = uncertainty_table(
        methods
    )
    if papers and data.with_findings:
        tables |= _bcc_tables(data, pad_ufes)

    card = model_card(bundle, figures)
    plots = bundle_plots(sources) | uncertainty_plots(methods) if sources else {}
    to_html = markdown.parser().render
    page = TEMPLATES.get_template("evaluation/report.html.jinja").render(
        card=to_html(card),
        findings_note=bundle.model.findings_note,
        tables={title: to_html(markdown.table(*table)) for title, table in tables.items()},
        plots={title: base64.b64encode(svg.encode()).decode() for title, svg in plots.items()},
    )
    as_data = {
        "model_version": bundle.version,
        "figures": figures.model_dump(mode="json"),
        "papers": {
            title: [dict(zip(header, row, strict=True)) for row in rows]
            for title, (header, rows) in tables.items()
        },
    }
    out.mkdir(parents=True, exist_ok=True)
    for name, text in {
        "report.html": page,
        "report.json": json.dumps(as_data, indent=1),
        "model-card.md": card,
    }.items():
        (out / name).write_text(text, encoding="utf-8")


def _bcc_tables(data: Datasets, pad_ufes: Path | None) -> dict[str, Table]:
    study = run_study(data.with_findings, pad_ufes=pad_ufes)
    tables = {
        "BCC paper, Table 3: cross-validated AUC, with the paper's in brackets": bcc_table(study.findings)
    }
    if study.pad_ufes:
        tables["BCC paper, on PAD-UFES-20 (Pacheco et al., 2020; CC BY 4.0)"] = bcc_table(study.pad_ufes)
    return tables
