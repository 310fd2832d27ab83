import html
import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd

from support.models import DATA

BIN = Path(sys.executable).parent


def hills(**keys):
    """A quick study of two models."""
    models = {"normal": {"family": "normal"}, "cauchy": {"family": "cauchy"}}
    study = {"data": "data/hills.csv", "formula": "time ~ dist + climb", "label": "race"}
    return (
        study | {"target_ess": 400, "sensitivity": {"slopes.width": [2]}, "models": models} | keys
    )


def mean(**keys):
    """A quicker one."""
    study = {"data": {"values": {"y": [21, 22, 23, 28, 30]}}, "formula": "y ~ 1"}
    return study | {"family": "normal", "target_ess": 400} | keys


class Project:
    def __init__(self, folder):
        self.folder, self.results = folder, folder / "results"
        for part in ("config", "data"):
            (folder / part).mkdir(parents=True)
        shutil.copy(DATA / "hills.csv", folder / "data")

    def configure(self, **config):
        (self.folder / "config/config.yaml").write_text(json.dumps(config, ensure_ascii=False))

    def start(self, *arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        command = [BIN / "naismith", *arguments]
        return subprocess.Popen(
            command, cwd=self.folder, start_new_session=True, **pipes, **options
        )

    def naismith(self, *arguments, code=0, **options):
        process = self.start(*arguments, **options)
        output = process.communicate(timeout=900)[0]
        output = re.sub(r"(?m)^\[\d+ s\] .*\n", "", output)  # progress, which goes by the clock
        assert process.returncode == code, output
        assert "Traceback" not in output
        return output

    def rerun(self, *arguments):
        """The steps that a run performs, as their logs name them."""
        before = self.stamps("logs/*.log")
        self.naismith("run", *arguments)
        after = self.stamps("logs/*.log")
        return {Path(path).stem for path in after if after[path] != before.get(path)}

    def stamps(self, pattern):
        return {str(path): path.stat().st_mtime_ns for path in self.results.glob(pattern)}

    def tables(self):
        paths = self.results.glob("[!.]*/**/*.csv")
        return {str(path.relative_to(self.results)): path.read_bytes() for path in paths}

    def table(self, path):
        return pd.read_csv(self.results / path)

    def report_text(self):
        page = (self.results / "report.html").read_text()
        return " ".join(
            html.unescape(re.sub(r"(?s)<(style|script).*?</\1>|<[^>]*>", "", page)).split()
        )

    def wait_for(self, pattern, process):
        while not any(self.results.glob(pattern)):
            assert process.poll() is None, process.stdout.read()
            time.sleep(0.02)

    @staticmethod
    def signal_group(process, number):
        os.killpg(process.pid, number)
