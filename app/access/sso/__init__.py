"""Single sign-on through the clinic's OpenID Connect provider."""
