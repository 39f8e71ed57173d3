"""What a clinician does about a case: impressions, plans, recalls, reports and the work left."""
