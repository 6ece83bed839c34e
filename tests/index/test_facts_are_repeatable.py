"""Facts depend on a file alone, and not on the order in which a process happens to keep a set."""

import os
import subprocess
import sys

import msgspec
from test_specs import files_of, sections

from aftershock.index.files import is_read
from aftershock.languages import suffix_of

PROGRAM = """
import sys, msgspec
from aftershock.index.extraction import extract
jobs = msgspec.msgpack.decode(sys.stdin.buffer.read())
sys.stdout.buffer.write(msgspec.msgpack.encode([extract(*job) for job in jobs]))
"""
MODEL = """
from django.db import models

class Redirect(models.Model):
    path = models.CharField()

    class Meta:
        ordering = ["path"]
        unique_together = [["path"]]
        get_latest_by = "path"
        order_with_respect_to = "path"
"""


def facts_of(files, seed):
    jobs = msgspec.msgpack.encode([(suffix_of(path), text.encode()) for path, text in files])
    environment = {**os.environ, "PYTHONHASHSEED": seed}
    done = subprocess.run([sys.executable, "-c", PROGRAM], input=jobs, env=environment, capture_output=True, check=True)
    return msgspec.msgpack.decode(done.stdout)


def test_every_file_of_the_specifications_has_the_same_facts_under_any_hash_seed():
    specified = (each.values[0] for changes in (False, True) for each in sections(changes=changes))
    files = [("models.py", MODEL), *(file for section in specified for file in files_of(section) if is_read(file[0]))]
    first, *others = (facts_of(files, seed) for seed in "123")
    differing = [file for file, facts, *again in zip(files, first, *others, strict=True) if {*again} != {facts}]
    assert differing == []
