"""Runs Tesseract on the picture of one page, within limits on time and memory."""

import os
import shutil
import subprocess
from dataclasses import dataclass

import trio
from trio.lowlevel import RunVar

from crawler.errors import Refused

# A page of 800 words takes 4 s and 150 MB. The clock allows for a machine that is busy.
PAGE_CPU_SECONDS, PAGE_SECONDS, MEGABYTES = 120, 600, 1000
LISTING_SECONDS = 30
PAGES_AT_ONCE = min(4, max(1, (os.cpu_count() or 1) - 1))  # in one process, for all its sources
# It gives way to the harvest, and its limits end it even if the harvest is killed. macOS refuses
# the one on memory.
_CONFINED = f'ulimit -t {PAGE_CPU_SECONDS}; ulimit -d {MEGABYTES << 10}; exec nice "$@"'
_OUTPUT = ("tessedit_create_txt=1", "tessedit_create_tsv=1", "preserve_interword_spaces=1")
_ORIENTATION = "osd"  # it is listed as a language, and turns a page the right way up
_TABLE_COLUMNS, _WORD_LEVEL = 12, "5"
_NAMES = {"zh": "chi_sim", "nb": "nor", "nn": "nor", "tl": "fil", "sh": "hrv"}  # not as in ISO 639

_turns: RunVar[trio.Semaphore | None] = RunVar("turns", None)


@dataclass(frozen=True)
class Recognised:
    text: str
    confidences: tuple[float, ...]  # for each word, from 0 to 100


@dataclass(frozen=True)
class Tesseract:
    program: str
    languages: str  # such as "deu+eng"
    turns_pages: bool

    async def read(self, picture: bytes) -> Recognised:
        """Raises Refused if it fails, or passes a limit."""
        options = ["-l", self.languages, "--dpi", "300", "--psm", "1" if self.turns_pages else "3"]
        options += (part for setting in _OUTPUT for part in ("-c", setting))
        said = await _run([self.program, "stdin", "stdout", *options], picture, PAGE_SECONDS)
        rows = [line.split("\t") for line in said.splitlines()]
        text = "\n".join(" ".join(" ".join(r).split()) for r in rows if len(r) != _TABLE_COLUMNS)
        words = (r for r in rows if len(r) == _TABLE_COLUMNS and r[0] == _WORD_LEVEL)
        return Recognised(text.strip(), tuple(float(r[-2]) for r in words if r[-1].strip()))


def turn() -> trio.Semaphore:
    """Returns what to hold from drawing a page until it is read, since a picture is large."""
    if (turns := _turns.get()) is None:
        _turns.set(turns := trio.Semaphore(PAGES_AT_ONCE))
    return turns


async def find_tesseract(languages: str) -> Tesseract:
    """Raises Refused, with what to install, unless it can read all these languages."""
    wanted, installed = languages.split("+"), []
    if program := shutil.which("tesseract"):
        installed = (await _run([program, "--list-langs"], b"", LISTING_SECONDS)).splitlines()
    missing = [each for each in wanted if each not in installed]
    if program and not missing:
        return Tesseract(program, languages, _ORIENTATION in installed)
    names = (each.lower().replace("_", "-").replace("/", "-") for each in missing)
    packages = ["tesseract-ocr"] * (not program) + [f"tesseract-ocr-{name}" for name in names]
    what = f"Tesseract's data for {'+'.join(missing)}" if program else "Tesseract"
    raise Refused(f"To read scans, install {what} (on Debian: apt install {' '.join(packages)})")


def language_for(tag: str | None) -> str:
    """Returns Tesseract's name for a language such as "de-AT". With none, it is English."""
    from langcodes import Language

    try:
        language = Language.get(tag or "en", normalize=False)
        if language.language == "zh" and language.maximize().script == "Hant":
            return "chi_tra"
        return _NAMES.get(language.language or "") or language.to_alpha3()
    except (LookupError, ValueError):  # a site may name a language that does not exist
        return "eng"


async def _run(command: list[str], given: bytes, seconds: float) -> str:
    with trio.move_on_after(seconds):
        try:
            done = await trio.run_process(
                ["/bin/sh", "-c", _CONFINED, "sh", *command],
                stdin=given,
                capture_stdout=True,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"OMP_THREAD_LIMIT": "1"},  # its threads mostly wait, and spin
                process_group=0,  # out of reach of Ctrl-C
            )
        except (subprocess.CalledProcessError, OSError):
            limits = f"{PAGE_CPU_SECONDS} s or {MEGABYTES} MB"
            raise Refused(f"Tesseract failed, or took over {limits}") from None
        return done.stdout.decode(errors="replace")
    raise Refused(f"Tesseract took over {seconds} s")
