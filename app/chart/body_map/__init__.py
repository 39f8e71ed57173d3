"""The drawing of the body on which lesions are pinned. Pages, letters and the look-up of a site share it."""
