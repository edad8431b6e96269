"""Asks a daemon for its incidents, and makes files of incidents out of a real one."""

import gzip
import json
import os

from .waiting import wait_for


def incidents(daemon, query=""):
    """Waits while the daemon is still reading its folder."""
    response = wait_for(lambda: daemon.request(f"/api/v1/incidents{query}"), until=lambda found: found.status != 503)
    assert response.status == 200, response.text
    return response.json()["incidents"]


def incident(daemon, name, until=lambda found: True):
    return wait_for(lambda: daemon.request(f"/api/v1/incidents/{name}"), what=f"the incident {name}",
                    until=lambda response: response.status == 200 and until(response.json())).json()


def lines_of(answer):
    """The lines of the file that holds this answer of /api/v1/incidents/ID, as docs/alerts.md describes them."""
    record = {key: value for key, value in answer.items() if key != "history"}
    sources = {**answer["alert"], "exit": None}
    sources.update({key: value for key, value in (answer["process"] or {}).items()
                    if key in ("service", "version", "exit")}, id=answer["id"], state=answer["state"])
    keys = "id state rule severity started ended summary resolution process_id pid name host service version exit"
    return [{"clrwatch_incident": 1, "summary": {key: sources[key] for key in keys.split()}}, record,
            *answer["history"]]


def write_copies(state_folder, answer, numbers, written=None):
    """Writes the incident again under the id of each number, and returns the files."""
    folder = state_folder / "incidents"
    folder.mkdir(parents=True, exist_ok=True)
    text = "".join(json.dumps(line) + "\n" for line in lines_of(answer))
    files = [folder / f"{number:016x}.jsonl.gz" for number in numbers]
    for file in files:
        file.write_bytes(gzip.compress(text.replace(answer["id"], file.name[:16]).encode(), 1))
        if written:
            os.utime(file, (written, written))
    return files
