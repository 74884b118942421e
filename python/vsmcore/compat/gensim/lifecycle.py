"""gensim's log of what has happened to a model."""

import datetime
import platform
import sys

from vsmcore.compat._versions import VERSIONS


class Lifecycle:
    def add_lifecycle_event(self, event_name: str, log_level: int = 20, **event: object) -> None:
        """Adds an entry to the list `lifecycle_events`, unless that is None. It is not saved."""
        entry = event | {
            "datetime": datetime.datetime.now().isoformat(),
            "gensim": VERSIONS["gensim"],
            "python": sys.version,
            "platform": f"{platform.system()}-{platform.release()}-{platform.machine()}",
            "event": event_name,
        }
        if isinstance(events := vars(self).setdefault("lifecycle_events", []), list):
            events.append(entry)
