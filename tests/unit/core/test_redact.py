import base64
import gzip
import json
import textwrap
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.module_utils._base.redact import MASK, Redactor
from ansible_collections.seatrial.k8s.plugins.module_utils._base.secrets.sources import vaulted_labels

generated = st.from_regex(r"[0-9][A-Z][a-zA-Z0-9]{18,40}", fullmatch=True)
awkward = st.from_regex(r"[0-9]Q[!-~é ]{7,30}z", fullmatch=True)
KEY_LINES = ["MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7madeUp1aaaaa", "bWFkZSB1cCBmb3IgYSB0ZXN0"]
KEY = "\n".join(["-----BEGIN RSA PRIVATE KEY-----", *KEY_LINES, "-----END RSA PRIVATE KEY-----"])
POD = {
    "kind": "Pod",
    "metadata": {"name": "web-7d9f8-x2x4z", "namespace": "shop"},
    "spec": {"containers": [{"name": "main", "env": [{"name": "DB_HOST", "value": "orders-db"}]}]},
}


def secret(**values):
    return {"kind": "Secret", "metadata": {"name": "login"}, "stringData": values}


def knowing(*objects):
    redactor = Redactor()
    redactor.learn(objects)
    return redactor


@given(awkward, st.text(max_size=9), st.text(max_size=9))
def test_a_distinctive_value_is_masked_wherever_it_stands(value, before, after):
    masked = Redactor([value]).data({"any field": [before + value + after], value: 1})
    assert value not in masked["any field"][0]
    assert MASK in masked


@given(awkward, st.sampled_from([quote, quote_plus, json.dumps, repr, lambda text: json.dumps(json.dumps(text))]))
def test_a_quoted_value_is_masked(value, encode):
    assert Redactor([value]).text(encode(value)).strip("\\\"'") == MASK


@given(
    awkward, st.binary(max_size=7), st.binary(max_size=7), st.sampled_from([base64.b64encode, base64.urlsafe_b64encode])
)
def test_base64_is_masked_at_any_offset(value, before, after, encode):
    left = Redactor([value]).text(encode(before + value.encode() + after).decode()).replace(MASK, "")
    assert len(left.rstrip("=")) <= (len(before) + len(after)) * 4 / 3 + 3


@given(generated, st.data())
def test_a_value_is_masked_where_a_cut_went_through_it(value, data):
    cut, redactor = data.draw(st.integers(10, len(value) - 10)), Redactor([value])
    assert redactor.text(f"login with {value[:cut]}") == f"login with {MASK}"
    assert redactor.text(f"{value[cut:]} was refused") == f"{MASK} was refused"
    assert redactor.text(f"got {value[:cut]}... instead") == f"got {MASK}... instead"
    assert redactor.text(f"a {value[:cut]}\n  {value[cut:]} b") == f"a {MASK}\n  {MASK} b"


@given(st.lists(generated, min_size=2, max_size=4, unique=True), st.booleans())
def test_neighbours_leave_nothing_of_each_other_however_many_values_are_known(values, many):
    others = [f"{number}Other{number}value" for number in range(200)] if many else []
    redactor = Redactor([*values, values[0][5:] + values[1][:5], *others])
    assert redactor.text(f"<{''.join(values)}>") == f"<{MASK}>"


@given(generated, st.text(max_size=40))
def test_masking_twice_changes_nothing_more(value, text):
    redactor = Redactor([value, "red", "act"])
    once = redactor.text(f"{text} password={value} {value}")
    assert redactor.text(once) == once


def test_wrapped_base64_and_single_lines_of_a_key_are_masked():
    wrapped = textwrap.fill(base64.b64encode(KEY.encode()).decode(), 76)
    assert set(Redactor([KEY]).text(f"{wrapped}\n{KEY_LINES[1]}").split()) == {MASK}


@pytest.mark.parametrize(
    "line",
    [
        "amqp://me:§@mq/vhost",
        "redis://:§@cache",
        "me:§@tcp(db:3306)/shop",
        "Authorization: Bearer §",
        '{"Authorization":["Basic §"]}',
        "sent bearer § to it",
        "host=db password=§ user=me",
        "Server=db;Password=§;User=me",
        "https://api/x?access_token=§&page=2",
        "DB_PASS=§",
        "AWS_SECRET_ACCESS_KEY=§",
        '{"token": "§"}',
        'msg="{\\"clientSecret\\":\\"§\\"}"',
        "password: §",
        "password = '§'",
        "mysql --password § -h db",
        "client-key-data: §",
    ],
)
def test_credentials_that_nobody_told_us_of_are_masked_by_their_form(line):
    assert Redactor().text(line.replace("§", "mAde4Up9zz")) == line.replace("§", MASK)


@pytest.mark.parametrize(
    ("line", "masked"),
    [
        ("postgres://me:p@ss:w0rd@db/x", f"postgres://me:{MASK}@db/x"),
        ('password="two words"', f'password="{MASK}"'),
        ("password=a&b,c;d next", f"password={MASK} next"),
        ("password: sunflower\n", f"password: {MASK}\n"),
        ("got eyJhbGciOiJub25lIn0.eyJzdWIiOiJ4In0.c2ln back", f"got {MASK} back"),
        ("ghp_madeUpmadeUpmadeUp01", MASK),
        ("joins with abcdef.0123456789abcdef", f"joins with {MASK}"),
    ],
)
def test_other_forms(line, masked):
    assert Redactor().text(line) == masked


@pytest.mark.parametrize(
    "text", [KEY, json.dumps(KEY), KEY[:-40], KEY[50:], KEY.replace("\n", "\n2026-01-02T03:04:05.1Z ")]
)
def test_a_private_key_is_masked_also_without_its_start_or_end(text):
    masked = Redactor().text(text)
    assert "madeUp" not in masked
    assert KEY_LINES[1][:10] not in masked


@pytest.mark.parametrize(
    "line",
    [
        'password authentication failed for user "app"',
        "password: authentication failed",
        "invalid token: signature is wrong",
        'secret "db" not found; secret=db-login secretName: db-login',
        "automountServiceAccountToken: false",
        'WWW-Authenticate: Bearer realm="https://auth.example.test/token"',
        "a bearer token is required for Basic authentication",
        "docker://registry:5000/app@sha256:0123",
        "--docker-password=<password> --token=$TOKEN password=$(cat file) password=...",
        "failed to fetch token: Get https://registry.example.test: EOF",
        "open /var/run/secrets/token: no such file or directory",
        "couldn't find key password in Secret shop/db",
    ],
)
def test_ordinary_text_is_left_alone(line):
    assert Redactor().text(line) == line


def test_a_short_value_does_not_garble_names():
    redactor = Redactor(["app", "failed", "IfNotPresent"])
    line = "my-app app.kubernetes.io /app/run apps IfNotPresent: user app."
    assert redactor.text(line) == line.replace("user app", f"user {MASK}")
    result = {"name": "app", "verdict": "failed", "summary": "The app failed."}
    assert redactor.data(result) == result


def test_a_rare_word_is_masked_inside_quoted_text_and_kept_in_our_own():
    redactor = Redactor(["sunflower", "hunter2"])
    assert redactor.text("x-sunflowers /hunter2/") == f"x-{MASK}s /{MASK}/"
    result = {"code": "sunflower-missing", "summary": 'A sunflower is refused: "app:sunflower@db"'}
    assert redactor.data(result) == {**result, "summary": f'A sunflower is refused: "app:{MASK}@db"'}


@pytest.mark.parametrize("secret", ["Zebrafinchmoon", "Tr0ub4dor&3!x"])
def test_a_value_is_masked_in_either_case(secret):
    assert Redactor([secret]).text(f"{secret.upper()} or {secret.lower()}") == f"{MASK} or {MASK}"


def test_names_stay_readable_when_a_secret_repeats_them():
    names = [{"kind": "Service", "metadata": {"name": name}} for name in ("db-primary-01", "my-keycloak")]
    redactor = knowing(secret(a="db-primary-01", password="keycloak", database="orders"), *names)
    line = "no route from my-keycloak to db-primary-01 for orders-api"
    assert redactor.text(line) == line


def test_an_invalid_name_is_not_public():
    assert (
        knowing(secret(a="Made_up_77"), {"kind": "Pod", "metadata": {"name": "Made_up_77"}}).text("Made_up_77") == MASK
    )


def test_the_password_inside_a_secrets_url_or_docker_login_is_known_and_its_host_stays():
    login = json.dumps({"auths": {"r": {"auth": base64.b64encode(b"me:0ther-made-up").decode()}}})
    redactor = knowing(secret(url="postgres://me:made%2Fup77@orders.shop.svc.cluster.local/x", login=login))
    line = "made/up77 0ther-made-up orders.shop.svc.cluster.local"
    assert redactor.text(line) == f"{MASK} {MASK} orders.shop.svc.cluster.local"


def test_passwords_in_values_are_known_and_the_names_of_secrets_are_not():
    redactor = Redactor()
    redactor.learn_values({"auth": [{"adminPassword": "Made-up-77", "existingSecret": "db-login-1"}]})
    assert redactor.text("Made-up-77 db-login-1") == f"{MASK} db-login-1"


def test_a_release_tells_a_later_run_which_of_its_values_are_secret():
    values = {"list": [{"licence": "Made-up-77"}], "password": "Made-up-88", "image": "Public-99"}
    labels = {"owner": "helm", "name": "web", **vaulted_labels(values, Redactor(["Made-up-77"]).knows)}
    packed = base64.b64encode(gzip.compress(json.dumps({"config": values}).encode())).decode()
    record = {**secret(release=packed), "metadata": {"labels": labels}}
    assert knowing(record).text("Made-up-77 Made-up-88 Public-99") == f"{MASK} {MASK} Public-99"


def test_data_for_later_tasks_keeps_its_credentials():
    result = {"kubeconfig": "token: mAde4Up9zz", "findings": [{"summary": "token: mAde4Up9zz"}]}
    assert Redactor().data(result) == {**result, "findings": [{"summary": f"token: {MASK}"}]}


@pytest.mark.parametrize(
    "value", ["kQzvXwHrTbnmLpGs", "sunflower", "482913", "my-secret-password", "MySecretKey", "admin"]
)
def test_without_the_secrets_only_known_words_are_quoted(value):
    line = "2026-01-02T03:04:05.1Z error: login § to orders-db.shop.svc at 10.0.0.1:5432 refused, DB_URL is not set."
    assert Redactor().strictly(line.replace("§", value), POD) == line.replace("§", MASK)


@given(generated)
def test_without_the_secrets_no_generated_value_is_quoted(value):
    assert Redactor().strictly(f"failed with '{value}'", POD) == f"failed with '{MASK}'"
