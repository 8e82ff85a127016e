"""Seeded fuzzing: real and mangled Python in, and only our own error type or valid Python out."""

import ast
import random
import sysconfig
from pathlib import Path

import pytest

from a2a_codemods import CodemodError, migrate_source

PROGRAMS = sorted(Path(__file__).with_name("programs").glob("*/*.py"))
LIBRARY = Path(sysconfig.get_path("stdlib"))


@pytest.mark.parametrize("module", ["dataclasses", "asyncio/tasks", "json/decoder", "contextlib"])
def test_code_with_no_a2a_in_it_survives_the_whole_analysis(module):
    source = (LIBRARY / f"{module}.py").read_text("utf-8") + "\nfrom a2a.types import Task\n"
    assert migrate_source(source).code == source


def mangle(source, generator):
    """Swap some expressions for others from the same program: odd, but valid, code."""
    tree = ast.parse(source)
    pool = [
        n
        for n in ast.walk(tree)
        if isinstance(getattr(n, "ctx", None), ast.Load) or isinstance(n, ast.Call)
    ]
    spare = [ast.unparse(node) for node in pool if not isinstance(node, ast.Starred)]
    chosen = set(generator.sample(pool, min(6, len(pool))))

    class Swap(ast.NodeTransformer):
        def visit(self, node):
            if isinstance(node, ast.pattern | ast.JoinedStr):
                return node
            if node in chosen:
                return ast.parse(generator.choice(spare), mode="eval").body
            return self.generic_visit(node)

    return ast.unparse(Swap().visit(tree)) + "\n"


@pytest.mark.parametrize("seed", range(100))
def test_odd_programs_migrate_to_valid_python_once(seed):
    generator = random.Random(seed)
    source = mangle(generator.choice(PROGRAMS).read_text(), generator)
    code = migrate_source(source).code
    ast.parse(code)
    assert migrate_source(code).code == code


def test_broken_source_raises_our_own_error():
    with pytest.raises(CodemodError, match="not valid Python at line 2"):
        migrate_source("import a2a\nx = = 1\n")
