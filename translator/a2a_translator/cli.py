"""The a2a-translate command."""

import io
import json
import sys
from collections.abc import Iterator
from typing import IO, cast

import click

from a2a_translator.api import WEBHOOK
from a2a_translator.files import FileTranslation, LineError
from a2a_translator.report import Loss
from a2a_translator.vocabulary import METHODS, Version

_READABLE = click.Path(exists=True, dir_okay=False, allow_dash=True)
EXAMPLES = """\b
Examples:
  a2a-translate --to 1.0 tasks.jsonl > tasks-1.0.jsonl
  a2a-translate --to 1.0 --method message/send reply.json
  curl -sN ... | a2a-translate --to 0.3
"""


@click.command(epilog=EXAMPLES)
@click.option("--to", type=click.Choice(["0.3", "1.0"]), required=True, help="Version to write.")
@click.option(
    "--method",
    type=click.Choice([*METHODS, WEBHOOK]),
    metavar="NAME",
    help="The call that the responses answer, in either version's spelling, or 'webhook'.",
)
@click.option("--strict", is_flag=True, help="Stop at the first thing that would be lost.")
@click.option("--protojson", is_flag=True, help="The 0.3 side is in its REST dialect.")
@click.option(
    "--double-base64",
    is_flag=True,
    help="That dialect has file content encoded twice, as Python's SDK has it.",
)
@click.option(
    "--http-status",
    type=click.IntRange(400, 599),
    metavar="STATUS",
    help="The status that came with an error body which has no code of its own.",
)
@click.argument("files", nargs=-1, type=_READABLE, metavar="[FILE]...")
@click.version_option(package_name="a2a-migrate")
def main(
    to: Version,
    method: str | None,
    strict: bool,
    protojson: bool,
    double_base64: bool,
    http_status: int | None,
    files: tuple[str, ...],
) -> None:
    """Translate A2A JSON, JSON Lines or an SSE capture, from each FILE or standard input.

    The result goes to standard output, and anything that was lost to standard error.
    """
    output = sys.stdout.buffer
    for path in files or ("-",):
        name = "<stdin>" if path == "-" else click.format_filename(path)

        def report(line: int, loss: Loss, name: str = name) -> None:
            click.echo(f"{name}:{line}: lost {loss}", err=True)

        translation = FileTranslation(
            to, report, method, strict, protojson, double_base64, http_status
        )
        try:
            with click.open_file(path, "rb") as opened:
                live = not opened.seekable()
                for piece in translation.of(_lines(opened)):
                    output.write(piece)
                    if live:
                        output.flush()
                output.flush()
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(f"{name}: {error.strerror}") from None
        except LineError as error:
            raise click.ClickException(f"{name}:{error}") from None
        except UnicodeError as error:
            raise click.ClickException(f"{name}: {error}; save the file as UTF-8") from None


def _lines(file: IO[bytes]) -> Iterator[bytes]:
    buffered = io.BufferedReader(cast(io.RawIOBase, getattr(file, "raw", file)))
    encoding = json.detect_encoding(buffered.peek(4)[:4])
    # Bytes that are not UTF-8 go on as they are, to be refused with their line's number.
    text = io.TextIOWrapper(buffered, encoding, "surrogateescape")
    return (line.encode(errors="surrogateescape") for line in text)
