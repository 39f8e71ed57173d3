"""Actions in words. An action is named "subject.what_happened", which usually reads well as it is."""

_WORDS = {
    "case.listed": "Case seen in a list",
    "case.answer_seen": "Expert's answer read",
    "case.context_added": "Context photo added",
    "case.earlier_concern_noted": "Case updated after a concern in an earlier one",
    "case.left_queue": "Case left the queue, as its reason was corrected or withdrawn",
    "case.lesion_described": "Lesion's side or label changed",
    "case.standing_changed": "Case's conclusion changed with another case",
    "case.refiled": "Case moved to another patient or lesion",
    "case.related_case_refiled": "Case updated after another was moved",
    "case.reviewed": "Verdict given",
    "case.photos_compared": "Photos compared",
    "case.baseline_viewed": "Photo shown as the baseline for a follow-up",
    "case.similar_viewed": "Similar lesions looked up",
    "case.shown_as_similar": "Case shown as similar to another",
    "case.retaken": "Case given a new photo",
    "case.exported": "Case exported for training",
    "dataset.exported": "Training data exported",
    "model.switched": "Model switched to another bundle",
    "model.thresholds_reset": "Thresholds reset to the bundle's own",
    "patient.case_added": "Case moved to this patient",
    "patient.case_removed": "Case moved from this patient",
    "patient.listed": "Patient seen in a list",
    "visit.forgotten_photo_filed": "Photo filed as a case, as nobody had placed it",
    "visit.listed": "Visit seen in a list",
    "visit.moved_away": "Visit moved from this patient",
    "visit.moved_here": "Visit moved to this patient",
    "user.signed_in": "User logged in",
    "user.signed_out": "User logged out",
    "user.sign_in_failed": "Login failed",
}
# These say enough without the kind of their subject.
_STAND_ALONE = (
    *("image_", "histology_", "plan_", "verdict_", "report_", "heat_map_"),
    *("impression_", "erasure_", "thresholds_", "bundle_", "password_", "audit_trail_"),
)
_ACRONYMS = {"ehr": "EHR", "fhir": "FHIR", "sso": "SSO", "smart": "SMART", "pdf": "PDF", "api": "API"}


def in_words(action: str) -> str:
    if action in _WORDS:
        return _WORDS[action]
    subject, _, happened = action.partition(".")
    name = happened if happened.startswith(_STAND_ALONE) else f"{subject}_{happened}"
    words = " ".join(_ACRONYMS.get(word, word) for word in name.split("_"))
    return words[:1].upper() + words[1:]
