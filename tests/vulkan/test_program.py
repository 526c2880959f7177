"""The program on Vulkan, behind loader.c."""

import csv
import json
import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))

from harness import Case, hashes_in, main

CHAIN = "bwdif=0,hqdn3d,unsharp,eq=contrast=1.1:saturation=1.2,scale=96:64"


class Vulkan(Case):
    def setUp(self):
        super().setUp()
        # At this width the decoder's rows are further apart than ours.
        self.clip("in.mkv", "-c:v", "mpeg4", size="160x96", seconds=2, sound=False)

    def env(self, device="card", **more):
        return os.environ | {"XDG_CACHE_HOME": str(self.folder / "cache"),
                             "FLN_VULKAN_DEVICE": device,
                             **{f"FLN_VULKAN_{key.upper()}": value for key, value in more.items()}}

    def run_chain(self, *options, chain=CHAIN, status=0, **machine):
        """The result has the frames' hashes and the report."""
        result = self.framelane("-i", "in.mkv", "-vf", chain, *options, "--report", "report.json",
                                "-c:v", "rawvideo", "-y", "-f", "framemd5", "-", status=status,
                                env=self.env(**machine))
        result.hashes = hashes_in(result.stdout)
        result.report = json.loads(Path("report.json").read_text()) if not status else None
        return result

    def assert_as_on_cpu(self, result, placement, chain=CHAIN):
        self.assertEqual(result.report["plan"]["placement"], placement)
        self.assertEqual(result.hashes, self.run_chain("--place", "cpu", chain=chain).hashes)

    def test_auto_never_takes_software(self):
        env = self.env("software")
        machine = self.document("devices", env=env)
        self.assertEqual(machine["gpus"], [])
        self.assertEqual([(gpu["api"], gpu["software"]) for gpu in machine["other_gpus"]],
                         [("vulkan", True)])
        self.assertIn("which is software",
                      self.run_chain("--place", "gpu", status=1, device="software").text)
        self.assert_as_on_cpu(
            self.run_chain("--place", "gpu", "--gpu-api", "vulkan", device="software"), "ggggg")

    def test_live_placement_tries_hardware_and_not_software(self):
        for device, is_refused in (("software", True), ("card", False)):
            # By the model this is so slow on one core that the job waits for the GPU.
            command = ("-i in.mkv -vf scale=400:240,nlmeans -frames:v 8 --isa c --threads 1 "
                       "--gpu-api vulkan -f null -")
            result = self.framelane("--report", "report.json", "-y", *command.split(),
                                    env=self.env(device))
            report = json.loads(Path("report.json").read_text())
            devices = {stage["device"] for stage in report["stages"]}
            self.assertEqual(
                ("is software" in result.text, "gpu" not in devices), (is_refused,) * 2, result.text
            )

    def test_shared_memory_saves_every_copy(self):
        chain = "yadif,fps=30,mcdenoise=quality=fast,crop=128:80:2:2,stats,hflip,scale=96:64"
        for options, crossings in (([], 0), (["--without", "shared"], 50)):
            result = self.run_chain("--place", "gpu", *options, chain=chain, device="integrated")
            self.assert_as_on_cpu(result, "ggggggg", chain)
            counts = result.report["counts"]
            self.assertEqual((counts["upload"], bool(counts["download"])),
                             (crossings, bool(crossings)))

    def test_mixed_placements_and_switches_with_shared_memory(self):
        chain = "crop=150:90:2:2,bwdif,fps=20,hqdn3d,eq=contrast=1.1,cas"
        result = self.run_chain("--place", "cgcgcg", "--switch", "9:gpu", "--switch", "20:gcccgc",
                                "--switch", "31:gpu", chain=chain, device="integrated")
        self.assert_as_on_cpu(result, "gggggg", chain)

    def test_a_stage_beyond_the_limits_stays_on_the_cpu(self):
        result = self.run_chain("--place", "gpu", shared="15000")
        self.assertRegex(
            result.text, r"scale stays on the CPU: it needs \d+ bytes of shared memory"
        )
        self.assert_as_on_cpu(result, "ggggc")

    def test_a_stage_that_differs_is_not_used_and_is_checked_once(self):
        result = self.run_chain("--place", "gpu", chain="unsharp", fault="wrong:1")
        self.assertIn("unsharp stays on the CPU: with this GPU's driver", result.text)
        self.assert_as_on_cpu(result, "c", "unsharp")
        self.assert_as_on_cpu(self.run_chain("--place", "gpu", chain="unsharp"), "c", "unsharp")
        for checks in Path("cache/framelane").glob("checks-*.json"):
            checks.write_text("damaged")
        self.assert_as_on_cpu(self.run_chain("--place", "gpu", chain="unsharp"), "g", "unsharp")

    def test_devices_check(self):
        names = {stage["name"] for stage in self.document("stages")["stages"]}
        rows = self.document("devices", "--check", env=self.env(shared="20000"))["check"]["stages"]
        self.assertEqual({(row["stage"], row["depth"]) for row in rows},
                         {(name, depth) for name in names for depth in (8, 10)})
        self.assertEqual({row["stage"] for row in rows if not row["usable"]},
                         {"nlmeans", "mcdenoise", "mcdeinterlace"})
        text = self.framelane("devices", "--check",
                              env=self.env(shared="9000", fault="wrong:1")).stdout.decode()
        self.assertRegex(text, r"checked llvmpipe.*driver llvmpipe Mesa")
        self.assertRegex(text, r"cas +10 bits +not used: with this GPU's driver")

    def test_a_lost_device_or_full_memory_ends_the_job(self):
        faults = [(f"lost:{at}", "the GPU was lost") for at in (1, 2, 3, 5, 8, 13)]
        faults += [(f"full:{at}", "memory") for at in (1, 2, 3, 5, 8, 13, 21, 55, 89)]
        for has_checked in (False, True):
            for fault, words in faults[::1 if has_checked else 3]:
                result = self.framelane("-i", "in.mkv", "-vf", CHAIN, "--place", "gpu", "out.mkv",
                                        status=1, env=self.env(fault=fault))
                self.assertIn(words, result.text, fault)
                self.assertEqual(list(Path().glob("*out*")), [])
            self.assert_as_on_cpu(self.run_chain("--place", "gpu"), "ggggg")

    def test_a_damaged_pipeline_cache_is_replaced(self):
        self.run_chain("--place", "gpu", chain="hflip")
        (cache,) = Path("cache/framelane").glob("pipelines1-*.bin")
        whole = cache.read_bytes()
        cache.write_bytes(whole[:20] + b"\xff" * 40)
        self.assert_as_on_cpu(self.run_chain("--place", "gpu", chain="hflip"), "g", "hflip")
        self.assertEqual(cache.read_bytes(), whole)

    def test_nvdec_is_done_without(self):
        result = self.framelane(
            "-hwaccel",
            "cuda",
            "-i",
            "in.mkv",
            "-vf",
            "hflip",
            "--place",
            "gpu",
            "-f",
            "null",
            "-",
            env=self.env(),
        )
        self.assertIn("need CUDA", result.text)

    def test_bench_and_plan_know_the_api(self):
        env, chain = self.env("integrated"), ["-vf", "hflip", "--gpu-api", "vulkan"]
        rows = list(csv.DictReader(self.framelane(
            "bench", *chain, "--size", "160x96", "--time", 0.2, "--place", "cpu,gpu", "--csv",
            env=env).stdout.decode().splitlines()))
        self.assertEqual({(row["placement"], row["api"]) for row in rows},
                         {("c", "vulkan"), ("g", "vulkan")})
        plan = self.document("plan", *chain, "--size", "1920x1080", "--place", "gpu", env=env)
        self.assertIn("on Vulkan", plan["machine"]["gpu"])
        self.assertEqual({transfer["bytes"] for transfer in plan["transfers"]}, {0})


if __name__ == "__main__":
    main()
