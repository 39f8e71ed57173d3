"""SMART backend services: systems that trade a signed assertion for a short-lived, scoped token."""
