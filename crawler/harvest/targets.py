"""What a user may name as a source: a URL, a file, a folder of files, or a stored source."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crawler.errors import SettingsError
from crawler.settings.load import LoadedSource, load_source, names_a_file, restore_source
from crawler.store import sources
from crawler.store.database import Database
from crawler.store.schema import storable


@dataclass(frozen=True)
class Target:
    source: LoadedSource
    file: str | None = None  # the whole path of its source file

    def listing(self) -> sources.GivenSource:
        source, settings = self.source, self.source.settings
        return sources.GivenSource(
            settings.name,
            source.suggested_name,
            settings.url,
            source.stored(),
            self.file,
            bool(source.typed_secrets),
        )


def resolve_target(database: Database, target: str, flags: Mapping[str, Any]) -> Target:
    if "://" not in target and not names_a_file(target) and database.is_ready():
        with database.reading() as connection:
            stored = sources.settings_of(connection, target)
        if stored is not None:
            return Target(restore_source(target, stored, flags))
    source = _as_stored(database, target, flags)
    return Target(source, storable(str(Path(target).resolve())) if names_a_file(target) else None)


def _as_stored(database: Database, target: str, flags: Mapping[str, Any]) -> LoadedSource:
    """A URL that format 1 stored with a key in clear keeps naming its source and its documents."""
    source, earlier = load_source(target, flags), load_source(target, flags, first_names_only=True)
    if earlier.settings.url == source.settings.url or not database.is_ready():
        return source
    with database.reading() as connection:
        return earlier if sources.has_url(connection, earlier.settings.url) else source


def expand_folder(target: str) -> list[str]:
    if "://" in target or len(target) > 255 or not Path(target).is_dir():
        return [target]
    files = [path for path in sorted(Path(target).iterdir()) if path.suffix.lower() == ".toml"]
    # Editors and macOS leave hidden files beside the real ones.
    if found := [str(path) for path in files if not path.name.startswith(".")]:
        return found
    raise SettingsError(f"{target} holds no .toml file. Write one with: crawler probe URL")
