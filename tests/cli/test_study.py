"""The study's CPU half, and its folder."""

import json
import os
import signal
import subprocess
from pathlib import Path

from harness import FRAMELANE, Case, main

NO_GPU = os.environ | {"FLN_STANDIN_GPUS": "0", "CUDA_VISIBLE_DEVICES": ""}


class Study(Case):
    def test_without_a_gpu_the_cpu_half_runs_on_the_users_clip(self):
        self.clip()
        self.framelane("study", "blend", "--quick", "-i", "in.mkv", "--out", "out", env=NO_GPU)
        results = json.loads(Path("out/results.json").read_text())
        (experiment,) = results["experiments"]
        self.assertEqual((experiment["name"], results["complete"]), ("blend", True))
        self.assertEqual({(row["device"], row["measured"], "ms" in row)
                          for row in experiment["rows"]},
                         {("cpu", True, True), ("gpu", False, False)})
        self.assertEqual({key for key, rate in results["ceilings"].items() if rate > 0},
                         {"cpu_memory_rate"} if results["isa"] == "c"
                         else {"cpu_memory_rate", "cpu_operation_rate"})
        page = Path("out/report.html").read_text()
        self.assertIn("Not measured: 3 of 5 rows", page)
        self.assertIn("modelled, not measured", page)
        self.assertEqual(sorted(os.listdir("out")), ["blend.csv", "report.html", "results.json"])

    def study(self, command, **options):
        result = self.framelane("study", *command.split(), "--quick", "--out", "out", env=NO_GPU,
                                **options)
        result.saved = json.loads(Path("out/results.json").read_text())
        result.names = [experiment["name"] for experiment in result.saved["experiments"]]
        return result

    def test_later_runs_add_the_users_chain_and_lose_nothing(self):
        (first,) = self.study("when").saved["experiments"]
        later = self.study("-vf hflip,negate --threads 1")
        self.assertEqual((later.names, later.saved["cores"]), (["when", "causes"], 1))
        self.assertEqual([each["rows"] for each in later.saved["earlier"]], [first["rows"]])
        for experiment in later.saved["experiments"]:
            rows = [row for row in experiment["rows"] if row["measured"]]
            self.assertEqual(
                {(row["chain"], row["threads"], len(row["ms_rounds"])) for row in rows},
                {("hflip,negate", 1, 3)},
            )
        self.assertIn("The chain here is hflip,negate.", Path("out/report.html").read_text())
        self.assertIn("cannot be pinned", self.study("-vf hflip@gpu", status=2).text)
        self.assertIn("-n was given", self.study("apis -n", status=1).text)

        later.saved["machine"]["cpu"]["name"] = "another"
        Path("out/results.json").write_text(json.dumps(later.saved))
        refused = self.study("apis", status=1)
        self.assertIn("from another machine", refused.text)
        self.assertEqual(refused.saved, later.saved)
        self.assertEqual(self.study("apis -y").names, ["apis"])

    def test_energy_that_cannot_be_read_is_not_measured(self):
        (row,) = [row for row in self.study("energy").saved["experiments"][0]["rows"]
                  if row["measured"]]
        self.assertGreater(row["processor_ms"], 0)
        self.assertEqual(("gpu_joules" in row, row["gpu_idle_watts"]), (False, None))
        self.assertIn(
            "What the GPU draws idle was not measured", Path("out/report.html").read_text()
        )

    def test_an_interrupted_study_keeps_what_it_finished(self):
        command = [FRAMELANE, "study", "blend", "blocks", "reduction", "--quick", "--out", "out"]
        with subprocess.Popen(command, env=NO_GPU, stderr=subprocess.PIPE) as study:
            next(line for line in study.stderr if line.startswith(b"[2/3]"))
            study.send_signal(signal.SIGINT)
            study.communicate()
        self.assertEqual(study.returncode, 130)
        results = json.loads(Path("out/results.json").read_text())
        self.assertEqual((results["experiments"][0]["name"], results["complete"]), ("blend", False))


if __name__ == "__main__":
    main()
