import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from joserfc.util import urlsafe_b64encode

from app.access.smart.signatures import InvalidClient, KeySource, claimed_client, public_key_set, verified_jti
from tests.app.access.smart.conftest import JWKS

NAMES = st.sampled_from(
    ["alg", "kid", "typ", "crit", "b64", "jwk", "iss", "kty", "crv", "n", "e", "x", "use"]
)
PLAIN = st.sampled_from(
    [None, True, False, 7, "", "AA", "é", "none", "ES384", "RS384", JWKS["keys"][0]["kid"]]
)
VALUES = st.recursive(
    PLAIN | NAMES,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=2),
    max_leaves=3,
)
CHANGES = st.dictionaries(NAMES, VALUES, max_size=2)


@settings(max_examples=300)
@given(
    CHANGES.map(lambda changes: {"alg": "ES384", "kid": JWKS["keys"][0]["kid"], **changes}) | VALUES, VALUES
)
def test_a_malformed_assertion_is_refused_and_nothing_worse(header, claims):
    assertion = ".".join(
        urlsafe_b64encode(json.dumps(part).encode()).decode() for part in (header, claims, "")
    )
    with suppress(InvalidClient):
        claimed_client(assertion)
    with pytest.raises(InvalidClient):
        verified_jti(assertion, keys=KeySource(JWKS, None), audience="here")


@given(st.sampled_from(JWKS["keys"]), CHANGES)
def test_a_damaged_key_is_refused_or_cut_down_to_its_public_numbers(key, changes):
    with suppress(ValueError):
        [kept] = public_key_set({"keys": [key | changes]})["keys"]
        assert kept.keys() == key.keys()
