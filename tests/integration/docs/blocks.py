"""The manual's fenced blocks, grouped into examples. docs/development.md describes the markers."""

import ast
import re
import shlex
from dataclasses import dataclass, field

from markdown_it import MarkdownIt

from support.ansible_runs import ROOT

PAGES = [
    page
    for pattern in ("README.md", "docs/**/*.md", "roles/*/README.md", "examples/**/README.md")
    for page in sorted(ROOT.glob(pattern))
]
_MARKER = re.compile(r"<!--\s*test:(.*?)-->\s*", re.DOTALL)
_VARYING = re.compile(r"\b\d+(\.\d+)? s\b|\([0-9a-f]{7}\)")
_FILE_LINE = re.compile(r"# ([\w./-]+\.\w+)(?:: (.+)|, .+)?\n")


@dataclass(frozen=True)
class Marker:
    given: str = ""
    run: str = ""
    check: str = ""
    exempt: str = ""
    fails: bool = False
    slow: bool = False

    @classmethod
    def parse(cls, text):
        words = {
            name: value if equals else True for name, equals, value in (w.partition("=") for w in shlex.split(text))
        }
        wrong = [
            name for name, value in words.items() if not value or type(value) is not type(getattr(cls, name, None))
        ]
        if wrong:
            raise ValueError(f"'test: {text.strip()}' has an unknown word, or one without its value: {wrong}")
        return cls(**words)


@dataclass(frozen=True)
class Block:
    place: str
    language: str
    text: str
    marker: Marker = Marker()

    @property
    def file(self):
        found = _FILE_LINE.match(self.text)
        return found[1] if found and not self.is_shell else None

    @property
    def command(self):
        """The one that uses this file or prints this output."""
        return self.marker.run or (self.file and _FILE_LINE.match(self.text)[2])

    @property
    def is_shell(self):
        return self.language in ("sh", "console")

    @property
    def only_prepares(self):
        return bool(self.file or self.language == "diff") and not (self.command or self.marker.exempt)


@dataclass
class Example:
    action: Block
    files: list = field(default_factory=list)
    outputs: list = field(default_factory=list)


def blocks_in(markdown, name):
    marker = Marker()
    for token in MarkdownIt().parse(markdown):
        if token.type in ("fence", "code_block"):
            yield Block(f"{name}:{token.map[0] + 1}", token.info.strip(), token.content, marker)
        found = token.type == "html_block" and _MARKER.fullmatch(token.content)
        marker = Marker.parse(found[1]) if found else Marker()


def examples_in(markdown, name):
    """Every block is in one. A file that nothing uses, or output that nothing prints, stands alone and cannot run."""
    examples, files = [], []
    for block in blocks_in(markdown, name):
        is_output = block.language == "text"
        if block.only_prepares:
            files.append(block)
        elif is_output and block.marker == Marker() and examples and not (files or examples[-1].action.marker.exempt):
            examples[-1].outputs.append(block)
        else:
            examples.append(Example(block, files, [block] if is_output else []))
            files = []
    return [*examples, *map(Example, files)]


def plugin_examples(markers):
    """Each plugin's EXAMPLES, with its marker from `markers`, since ansible-doc would show one in the text."""
    for path in sorted(ROOT.glob("plugins/*/*.py")):
        for statement in ast.parse(path.read_text()).body if "\nEXAMPLES = " in path.read_text() else ():
            if isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) == "EXAMPLES":
                text, name = statement.value.value.lstrip("\n"), f"{path.parent.name}/{path.stem}"
                if re.search(r"(?m)^[^#\s]", text):
                    yield Example(Block(name, "yaml", text, Marker.parse(markers.get(name, ""))))


def shows(shown, printed):
    """Spacing, times and commits may differ, and a line of three dots skips any text."""

    def essence(text):
        return re.sub(r"\s+", "", _VARYING.sub("*", text))

    without_progress = re.sub(r"(?m)^  \.\.\. .*$", "", printed)
    parts = (re.escape(essence(part)) for part in re.split(r"(?m)^ *\.\.\.$", shown))
    return bool(re.search(".*?".join(parts), essence(without_progress)))
