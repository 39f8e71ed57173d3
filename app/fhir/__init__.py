"""Cases as FHIR R4 resources, and cases submitted as Bundles."""
