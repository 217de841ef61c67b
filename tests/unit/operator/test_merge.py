"""The three-way merge."""

from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.module_utils._operator.scaffold.merge import merge

BASE = [f"line {number}\n" for number in range(12)]
texts = st.lists(st.sampled_from(["a\n", "b\n", "}\n", "\n", "c"]), max_size=8).map("".join)


@given(texts, texts)
def test_a_change_on_one_side_or_the_same_on_both_is_taken(base, changed):
    assert merge(base, base, changed) == merge(base, changed, base) == merge(base, changed, changed) == (changed, [])


@given(st.dictionaries(st.integers(0, 11), st.tuples(st.booleans(), st.integers(0, 2)), max_size=4))
def test_edits_to_different_lines_are_all_kept(edits):
    def text(*sides):
        lines = list(BASE)
        for index, (side, count) in edits.items():
            if side in sides:
                lines[index] = "".join(f"new {index}.{number}\n" for number in range(count))
        return "".join(lines)

    assert merge(text(), text(True), text(False)) == (text(True, False), [])


@given(texts, texts, texts)
def test_a_line_that_only_the_user_has_is_never_lost(base, edited, generated):
    assert "mine\n" in merge(base, f"mine\n{edited}", generated).text


def test_a_conflict_is_marked_and_located_in_the_users_text():
    merged = merge("a\nb\nc\n", "top\na\nmine\nc\n", "a\nnew\nc\n")
    assert merged == ("top\na\n<<<<<<< yours\nmine\n=======\nnew\n>>>>>>> generated\nc\n", [3])


def test_different_insertions_at_one_place_conflict():
    assert merge("a\nb\n", "a\nmax=5\nb\n", "a\nmax=7\nb\n").conflicts == [2]
