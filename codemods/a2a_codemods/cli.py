"""The a2a-codemod command. It imports the rest only when there is work, so --help is quick."""

import functools
import gc
import sys
from pathlib import Path

import click

_EXAMPLES = """\b
Examples:
  a2a-codemod --diff .              see what would change
  a2a-codemod .                     migrate the project, tests included
  a2a-codemod --audit src           check code that was migrated by hand

\b
Exit status:
  0  nothing is left to do
  1  manual sites remain or, with --check, changes do
  2  a file could not be read, parsed or written
"""


def _rule_ids(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> frozenset[str]:
    chosen = frozenset(rule.strip() for value in values for rule in value.split(","))
    if chosen:
        from a2a_codemods.catalogue import CATALOGUE

        known = [rule.id for rule in CATALOGUE]
        if unknown := chosen.difference(known):
            raise click.BadParameter(f"no rule {min(unknown)!r}; choose from {', '.join(known)}")
    return chosen


@click.command(epilog=_EXAMPLES, context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--diff", is_flag=True, help="Print the changes and write nothing.")
@click.option("--check", is_flag=True, help="Write nothing, and fail if anything would change.")
@click.option("--audit", is_flag=True, help="Report the silent hazards in code already on 1.x.")
@click.option("--only-1.0", "only_1_0", is_flag=True, help="Stop serving 0.3 callers.")
@click.option(
    "--select", multiple=True, metavar="RULES", callback=_rule_ids, help="Apply only these rules."
)
@click.option(
    "--ignore", multiple=True, metavar="RULES", callback=_rule_ids, help="Skip these rules."
)
@click.option(
    "--format",
    "report_format",
    type=click.Choice(["text", "json", "sarif"]),
    default="text",
    help="The form of the report.",
)
@click.version_option(package_name="a2a-migrate")
def main(
    paths: tuple[Path, ...],
    diff: bool,
    check: bool,
    audit: bool,
    only_1_0: bool,
    select: frozenset[str],
    ignore: frozenset[str],
    report_format: str,
) -> None:
    """Rewrite Python code in place, from a2a-sdk 0.3 to 1.x.

    What cannot be rewritten faithfully gets a `# TODO(a2a-migrate):` comment.
    """
    # Syntax trees are millions of objects with no cycles, which the collector would only rescan.
    gc.disable()
    click.get_current_context().call_on_close(gc.enable)
    click.get_current_context().call_on_close(gc.freeze)

    from a2a_codemods import reports
    from a2a_codemods.findings import CodemodError, Outcome
    from a2a_codemods.migration import Options
    from a2a_codemods.project import run

    bar = functools.partial(
        click.progressbar, label="Analysing", file=sys.stderr, hidden=not sys.stderr.isatty()
    )
    writing = not (diff or check or audit)
    try:
        changes = run.plan(
            paths, Options(select, ignore, serve_0_3=not only_1_0), auditing=audit, progress=bar
        )
        if writing:
            run.write(changes)
    except (CodemodError, OSError) as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2)

    if diff:
        click.echo(reports.as_diff(changes), nl=False)
    click.echo(reports.FORMATS[report_format](changes, written=writing), err=diff)
    is_changed = any(change.changed for change in changes)
    if is_changed and not check:
        _warn_of_pins(paths)
    if any(change.error for change in changes):
        sys.exit(2)
    is_manual = any(f.outcome is Outcome.MANUAL for change in changes for f in change.findings)
    sys.exit(int(is_manual or (check and is_changed)))


def _warn_of_pins(paths: tuple[Path, ...]) -> None:
    from a2a_codemods.project.installed import pinning_distributions

    for name, requirement in pinning_distributions(paths):
        click.echo(
            f"The installed {name} requires {requirement}, which rules out 1.x. Until it moves,"
            " keep your code on 0.3 and speak 1.0 through a2a_shims or a2a-sidecar.",
            err=True,
        )
