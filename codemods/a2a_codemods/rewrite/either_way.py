"""Imports the support module in a file that may be run as a script or loaded from a package."""

import libcst as cst

from a2a_codemods.findings import SUPPORT_MODULE

_IN_PACKAGE = "__package__"


class ImportEitherWay(cst.CSTTransformer):
    def visit_If(self, node: cst.If) -> bool:
        return not node.test.deep_equals(cst.Name(_IN_PACKAGE))

    def leave_SimpleStatementLine(
        self, original_node: cst.SimpleStatementLine, updated_node: cst.SimpleStatementLine
    ) -> cst.BaseStatement:
        match updated_node.body:
            case [cst.ImportFrom(module=cst.Name(value=module), relative=[]) as plain]:
                if module == SUPPORT_MODULE:
                    return cst.If(
                        cst.Name(_IN_PACKAGE),
                        _block(plain.with_changes(relative=[cst.Dot()])),
                        cst.Else(_block(plain)),
                        leading_lines=updated_node.leading_lines,
                    )
        return updated_node


def _block(statement: cst.ImportFrom) -> cst.IndentedBlock:
    return cst.IndentedBlock([cst.SimpleStatementLine([statement])])
