"""Fits Python definitions into the file that they were written for, and keeps the rest of it."""

import ast
import textwrap
import warnings
from collections.abc import Iterator

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_Patch = tuple[int, int, str]
"""The rows to replace, and the text for them."""


class NoFit(Exception):
    pass


def defined_names(text: str) -> set[str]:
    """Functions, classes and methods. Text that is not Python has none."""
    try:
        return set(_names(_parse(textwrap.dedent(text))))
    except NoFit:
        return set()


def fitted(text: str, fragment: str) -> str:
    """A definition takes the place of its namesake, or follows the others of its kind."""
    fragment = textwrap.dedent(fragment)
    lines, tree = (text.removesuffix("\n") + "\n").split("\n"), _parse(text)
    patches = _patches(tree, _parse(fragment).body, fragment.split("\n"))
    for start, end, new in sorted(patches, key=lambda patch: patch[:2])[::-1]:
        lines[start:end] = new.split("\n")
    _parse(result := "\n".join(lines))
    return result


def _patches(
    scope: ast.Module | ast.ClassDef, nodes: list[ast.stmt], source: list[str]
) -> Iterator[_Patch]:
    own = {node.name: node for node in scope.body if isinstance(node, Definition)}
    known = set(map(ast.dump, scope.body))
    for node in nodes:
        if ast.dump(node) in known or _is_remark(node):
            continue
        if isinstance(node, ast.Import | ast.ImportFrom) and isinstance(scope, ast.Module):
            row = _end_of_imports(scope)
            yield row, row, _text_of(node, source, 0)
        elif isinstance(node, ast.Assign) and len(same := _assignments(scope, node)) == 1:
            yield *_rows(same[0]), _text_of(node, source, same[0].col_offset)
        elif not isinstance(node, Definition) or _is_elided(node):
            raise NoFit
        elif isinstance(scope, ast.Module) and _is_method(node):
            yield from _patches(_owner(scope, node.name), [node], source)
        elif isinstance(old := own.get(node.name), ast.ClassDef) and isinstance(node, ast.ClassDef):
            yield from _patches(old, node.body, source)
        elif old:
            yield *_rows(old), _text_of(node, source, old.col_offset)
        elif last := next(reversed(own.values() or scope.body), None):
            row, gap = _rows(last)[1], "\n" if isinstance(scope, ast.ClassDef) else "\n\n"
            yield row, row, gap + _text_of(node, source, last.col_offset)
        else:
            raise NoFit


def _assignments(scope: ast.Module | ast.ClassDef, like: ast.Assign) -> list[ast.Assign]:
    target = ast.dump(like.targets[0])
    return [n for n in scope.body if isinstance(n, ast.Assign) and ast.dump(n.targets[0]) == target]


def _owner(module: ast.Module, method: str) -> ast.ClassDef:
    classes = [node for node in module.body if isinstance(node, ast.ClassDef)]
    owners = [node for node in classes if method in _names(node)] or classes
    if len(owners) != 1:
        raise NoFit
    return owners[0]


def _names(scope: ast.Module | ast.ClassDef) -> Iterator[str]:
    for node in scope.body:
        if isinstance(node, Definition):
            yield node.name
        if isinstance(node, ast.ClassDef):
            yield from _names(node)


def _is_method(node: Definition) -> bool:
    first = [] if isinstance(node, ast.ClassDef) else node.args.args[:1]
    return any(argument.arg in ("self", "cls") for argument in first)


def _is_remark(node: ast.stmt) -> bool:
    """A docstring, or three dots."""
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _is_elided(node: Definition) -> bool:
    return not isinstance(node, ast.ClassDef) and all(map(_is_remark, node.body))


def _end_of_imports(module: ast.Module) -> int:
    row = 0
    for node in module.body:
        if not (_is_remark(node) or isinstance(node, ast.Import | ast.ImportFrom)):
            return row or _rows(node)[0]
        row = _rows(node)[1]
    return row


def _rows(node: ast.stmt) -> tuple[int, int]:
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    return first - 1, node.end_lineno or first


def _text_of(node: ast.stmt, source: list[str], column: int) -> str:
    start, end = _rows(node)
    text = "\n".join(source[start:end])
    if node.col_offset == column:
        return text
    return textwrap.indent(textwrap.dedent(text), " " * column)


def _parse(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):  # about escapes such as \d
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise NoFit from None
