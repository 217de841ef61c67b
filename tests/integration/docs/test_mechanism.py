"""A wrong page must fail the tests of the manual."""

import pytest

from integration.docs.blocks import Marker, examples_in, shows
from integration.docs.commands import NotRunnable, command_for
from integration.docs.names import unknown_names, unknown_options


@pytest.mark.parametrize(
    "markdown",
    [
        "```toml\na = 1\n```",
        "```\nmake trial\n```",
        "    make trial",
        "- item\n\n  ```go\n  x\n  ```",
        "```text\nprinted by nothing\n```",
        "```yaml\n# unused.yml\na: 1\n```",
        "```yaml\nof_no_kind: 1\n```",
        '<!-- test: exempt="needs a registry" -->\n```sh\ntrue\n```\n```text\nprinted by nothing\n```',
        '<!-- test: exempt="too far above" -->\n\nProse.\n\n```toml\na = 1\n```',
    ],
)
def test_a_block_that_nothing_runs_is_refused(markdown):
    action = examples_in(markdown, "page")[-1].action
    assert not action.marker.exempt
    with pytest.raises(NotRunnable, match="page:"):
        command_for(action)


@pytest.mark.parametrize("words", ["exempt", "exempt=", "skip", "slow=yes"])
def test_a_marker_needs_known_words_and_a_reason(words):
    with pytest.raises(ValueError, match="unknown word"):
        Marker.parse(words)


def test_shown_output_may_differ_only_in_spacing_times_and_marked_gaps():
    printed = "lint passed 0.4 s\n  ... waiting (3 s)\nrender passed 12 s\nport 80\nVerdict: failed"
    assert shows("lint  passed  1.0 s\nrender\n passed 0.1 s\n  ...\nVerdict: failed", printed)
    assert not shows("render passed 12 s\nVerdict: failed", printed)
    assert not shows("Verdict: failed\n...\nlint", printed)
    assert not shows("port 81", printed)


def test_names_that_do_not_exist_are_found():
    code = "make trail\nansible-playbook seatrial.k8s.trail -e trial_chrat=examples/wbe -e trial_chart=examples/web"
    assert unknown_names(code) == ["trial_chrat", "trail", "make trail", "examples/wbe"]
    assert unknown_options([{"block": [{"seatrial.k8s.helm_verify": {"chart_ref": "a", "stage": []}}]}]) == ["stage"]


@pytest.mark.parametrize(("marker", "script"), [("slow", "false\ntrue"), ("fails", "true"), ("fails", "false\nfalse")])
def test_a_command_must_end_as_its_marker_says(marker, script, project):
    (example,) = examples_in(f"<!-- test: {marker} -->\n```sh\n{script}\n```", "page")
    with pytest.raises(AssertionError):
        project.run(example.action)
