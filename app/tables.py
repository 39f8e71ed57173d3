"""Every table of the application. A module that declares one is listed here."""

import app.access.accounts.models
import app.access.audit.models
import app.access.ehr.models
import app.access.smart.models
import app.chart.column_choices
import app.chart.models
import app.features.batches.models
import app.features.erasure.models
import app.features.laboratory.models
import app.features.models.models
import app.features.notifications.models
import app.features.similar.models
import app.platform.outbox.models  # noqa: F401
from app.platform.storage.tables import Table

METADATA = Table.metadata
