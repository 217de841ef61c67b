"""Hypothesis strategies for valid operator declarations, rich in awkward names and text."""

from hypothesis import given, settings
from hypothesis import strategies as st

WORDS = """
size type func range class import def None lambda namespace if in string error list map str int copy json schema
spec status item key path check rules old obj deepCopy model_config l y no URL podIPs tls-ca a_b x1 a__b9 v2Ray

Widget HTTPRoute Person Policy Class Type List Ox Y None Field Model Condition DNS Status2 Sheep Kind

cache net-ops type a.b 3d core main y
"""
NAMES, KINDS, GROUPS = (paragraph.split() for paragraph in WORDS.split("\n\n"))
PATTERNS = ["^[a-z]+$", r"^\d{2,4}(-[A-F]+)?$", "^(a|b`c)$", r'^[^"\s]+\.x$']

characters = st.characters(codec="utf-8", exclude_characters=[*map(chr, range(0x7F, 0xA0)), "\ufffe", "\uffff"])
text = st.text(st.one_of(st.sampled_from("\"'`\\{}$%+#:;,=*/\n\t <>-"), characters), max_size=12)


def scalar_fields():
    strings = st.one_of(
        st.fixed_dictionaries({}, optional={"default": text}),
        st.lists(text, min_size=1, max_size=3, unique=True).map(lambda values: {"enum": values, "default": values[0]}),
        st.sampled_from(PATTERNS).map(lambda pattern: {"pattern": pattern}),
        st.sampled_from(["date-time", "uri", "ipv4", "byte", "duration"]).map(lambda name: {"format": name}),
        st.integers(0, 9).map(lambda low: {"minLength": low, "maxLength": low + 3}),
    )
    integers = st.one_of(
        st.just({}),
        st.integers(-(2**40), 2**40).map(lambda low: {"minimum": low, "maximum": low + 9, "default": low + 1}),
        st.just({"minimum": 0, "exclusiveMinimum": True, "multipleOf": 5}),
        st.just({"enum": [-2, 0, 7], "default": 0}),
    )
    numbers = st.sampled_from([{}, {"minimum": -0.5, "maximum": 0.5, "default": 0}, {"default": 1e-7}])
    booleans = st.fixed_dictionaries({}, optional={"default": st.booleans()})
    by_type = {"string": strings, "integer": integers, "number": numbers, "boolean": booleans}
    return st.one_of(*(keys.map(lambda found, kind=kind: {"type": kind, **found}) for kind, keys in by_type.items()))


def kubernetes_fields():
    defaults = {
        "quantity": "1.5Gi",
        "duration": "1m30.5s",
        "int-or-string": 3,
        "ResourceRequirements": {"limits": {"cpu": 1}, "claims": [{"name": "gpu"}]},
        "Toleration": {"key": "a", "effect": "NoExecute", "tolerationSeconds": 5},
        "SecretKeySelector": {"name": "a", "key": "b", "optional": True},
        "LocalObjectReference": {"name": "a"},
    }
    return st.sampled_from(
        [{"type": kind, **more} for kind, value in defaults.items() for more in ({}, {"default": value})]
    )


@st.composite
def fields(draw, depth=0, in_collection=False):
    shape = draw(
        st.sampled_from(["scalar"] * 3 + ["kubernetes"] + (["array", "map", "object", "any"] if depth < 3 else []))
    )
    if shape == "scalar":
        field = draw(scalar_fields())
    elif shape == "kubernetes":
        return draw(kubernetes_fields())
    elif shape == "any":
        return {"type": "object"}
    elif shape == "object":
        field = {"type": "object", "properties": draw(properties(depth + 1, in_collection))}
    else:
        element = {key: value for key, value in draw(fields(depth + 1, True)).items() if key != "default"}
        field = (
            {"type": "array", "items": element}
            if shape == "array"
            else {"type": "object", "additionalProperties": element}
        )
        field.update(draw(st.sampled_from([{}, {"default": [] if shape == "array" else {}}])))
    return {**field, **draw(st.fixed_dictionaries({}, optional={"description": text}))}


@st.composite
def properties(draw, depth=0, in_collection=False):
    flags = {"required": st.booleans(), **({} if in_collection else {"immutable": st.booleans()})}
    names = draw(st.lists(st.sampled_from(NAMES), min_size=0 if depth else 2, max_size=3 if depth else 6, unique=True))
    return {
        name: {**draw(fields(depth, in_collection)), **draw(st.fixed_dictionaries({}, optional=flags))}
        for name in names
    }


def attachments():
    optional = {
        "config": text.map(lambda content: [{"name": "1st", "mount": "/etc/a b", "files": {"a.conf": content}}]),
        "secrets": st.just([{"name": "type", "env": "PASSWORD"}]),
    }
    volumes = st.sampled_from([[], [{"name": "data", "mount": "/data", "storage_class": "fast"}]])
    keeps_data = {
        "kind": st.sampled_from(["StatefulSet", "Job"]),
        "volumes": volumes,
        "retention": st.sampled_from(["Retain", "Delete"]),
    }
    return st.one_of(
        st.fixed_dictionaries(keys, optional=optional) for keys in ({"kind": st.just("Deployment")}, keeps_data)
    )


@st.composite
def apis(draw):
    api = {
        "group": draw(st.sampled_from(GROUPS)),
        "version": draw(st.sampled_from(["v1", "v1alpha1", "v2beta3"])),
        "kind": draw(st.sampled_from(KINDS)),
        "scope": draw(st.sampled_from(["Namespaced", "Cluster"])),
        "description": draw(text),
        "spec": draw(properties()),
        "status": {"seen": draw(fields())},
        "webhooks": draw(st.lists(st.sampled_from(["defaulting", "validation"]), unique=True)),
        "finalizer": draw(st.booleans()),
        "owns": draw(st.lists(st.sampled_from(["ConfigMap", "StatefulSet", "Service", "Ingress"]), unique=True)),
    }
    if draw(st.booleans()):
        api["spec"]["count"] = {"type": "integer", **draw(st.sampled_from([{}, {"default": 0}, {"required": True}]))}
        extras = {"port": st.just(80), "args": st.lists(text, max_size=2), "replicas_from": st.just("count")}
        api["workload"] = draw(st.fixed_dictionaries({"image": st.just("busybox:1.36")}, optional=extras))
        api["workload"].update(draw(attachments()))
        if api["workload"]["kind"] == "Job":
            api["workload"] = {key: value for key, value in api["workload"].items() if key not in extras}
    return api


def declaration(some_apis, language="go", domain="example.com"):
    return {"name": "drawn", "language": language, "domain": domain, "apis": some_apis}


def many_apis(count):
    """Seeded draws for one project, so that one compile checks them all."""
    drawn = {}

    @settings(max_examples=count * 4)
    @given(apis())
    def draw(api):
        drawn.setdefault((api["group"], api["kind"]), api)

    draw()
    return list(drawn.values())[-count:]
