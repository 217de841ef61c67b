import base64

from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.module_utils._base.redact import Redactor


@given(st.from_regex(r"[0-9][!-~]{7,30}", fullmatch=True), st.text(max_size=9), st.text(max_size=9))
def test_a_distinctive_value_is_masked_wherever_it_stands(secret, before, after):
    masked = Redactor([secret]).data({"log": [before + secret + after]})
    assert secret not in masked["log"][0]


def test_encoded_forms_and_single_lines_are_masked():
    redactor = Redactor(["p@ss/w0rd!", "-----BEGIN-----\nMIIEvQIBADANBgkq\n-----END-----"])
    encoded = base64.b64encode(b"p@ss/w0rd!").decode()
    assert redactor.text(f"{encoded} p%40ss%2Fw0rd%21 MIIEvQIBADANBgkq") == "[redacted] [redacted] [redacted]"


def test_a_short_value_does_not_garble_names():
    redactor = Redactor(["app"])
    assert redactor.text("my-app app.kubernetes.io /app/run apps: password=app.") == (
        "my-app app.kubernetes.io /app/run apps: password=[redacted]."
    )
    assert redactor.data({"name": "app"}) == {"name": "app"}


def test_an_objects_name_stays_readable_when_a_secret_repeats_it():
    redactor = Redactor(["db-primary-01"])
    redactor.spare(["db-primary-01"])
    assert redactor.text("no route to db-primary-01") == "no route to db-primary-01"
