"""Line ends, and which line of one text stands for which of another."""

import difflib
import re


def without_lone_cr(text: str) -> str:
    """Python ends a line at a lone CR too, but the codemod looks only for LF."""
    return re.sub(r"\r(?!\n)", "\n", text) if "\r" in text else text


def with_ends_of(original: str, text: str) -> str:
    """The text with CR line ends again, if the original has no others."""
    return text.replace("\n", "\r") if "\r" in original and "\n" not in original else text


def with_comment(text: str, number: int, comment: str) -> str:
    """The text with a comment above this line, indented and ended as the line is."""
    lines = text.split("\n")
    line = lines[number - 1]
    indent = line.removesuffix(line.lstrip())
    lines.insert(number - 1, indent + comment + "\r" * line.endswith("\r"))
    return "\n".join(lines)


def origins(before: str, after: str) -> dict[int, int]:
    """For each line number of `after`, that of the line of `before` which it came from."""
    old, new = (without_lone_cr(text).split("\n") for text in (before, after))
    opcodes = difflib.SequenceMatcher(None, old, new).get_opcodes()
    return {
        line + 1: min(start + line - new_start, max(start, end - 1), len(old) - 1) + 1
        for _, start, end, new_start, new_end in opcodes
        for line in range(new_start, new_end)
    }
