"""The shell command that runs a block."""

import yaml

from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.grammar import ACTION_SPELLINGS
from integration.docs.names import options_of, variables

_DECLARATION = {"dest": "shop-operator", "name": "shop-operator", "domain": "example.com"}
_API = {"group": "shops", "version": "v1", "kind": "Shop"}
_STEPS_BEFORE = [{"apply": "scenarios/app.yaml"}, {"ready": "deployment/web"}]


class NotRunnable(Exception):
    pass


def command_for(block):
    """With the files that it needs, and the tasks to run in a play, if any."""
    if block.command:
        return block.command, {}, None
    if block.language == "console":
        return "\n".join(line[2:] for line in block.text.splitlines() if line.startswith("$ ")), {}, None
    if block.is_shell:
        return block.text, {}, None
    if block.language == "yaml" and not block.file:
        return _for_yaml(block, yaml.safe_load(block.text))
    raise NotRunnable(f'{block.place}: nothing runs this block; see "The manual\'s examples" in docs/development.md.')


def _for_yaml(block, data):
    if isinstance(data, list) and {"hosts", "import_playbook"} & set(data[0]):
        return "ansible-playbook example.yml", {"example.yml": block.text}, None
    if isinstance(data, dict) and set(data) <= variables():
        playbook = "operator" if any(name.startswith("operator_build_") for name in data) else "trial"
        return f"ansible-playbook seatrial.k8s.{playbook} -e @example.yml", {"example.yml": block.text}, None
    play = _play_for_list(data) if isinstance(data, list) else _play_for_map(data)
    if not play:
        raise NotRunnable(f"{block.place}: this YAML is of no kind that the tests know; name its file and a command.")
    return "ansible-playbook example.yml", {}, play


def _play_for_list(items):
    if "role" in items[0]:
        return {"roles": items}
    if set(_API) <= set(items[0]):
        return _task("operator_scaffold", **_DECLARATION, apis=items)
    if set(items[0]) & set(ACTION_SPELLINGS):
        return _task("k8s_scenario", scenarios=[{"steps": [*_STEPS_BEFORE, *items]}])
    return {"tasks": items}


def _play_for_map(data):
    if "steps" in data:
        return _task("k8s_scenario", scenarios=[data])
    if "apis" in data:
        return _task("operator_scaffold", **{**_DECLARATION, **data})
    if set(data) <= {"spec", "status", "workload", "webhooks", *_API}:
        return _task("operator_scaffold", **_DECLARATION, apis=[{**_API, **data}])
    if set(data) <= options_of("helm_verify"):
        return _task("helm_verify", **{"chart_ref": "charts/shop", "stages": ["install", "uninstall"], **data})
    return None


def _task(module, **options):
    register = {
        "register": "result",
        "failed_when": "result is failed or result.verdict | default('passed') != 'passed'",
    }
    return {"tasks": [{f"seatrial.k8s.{module}": options, **register}]}
