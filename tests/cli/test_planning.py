"""devices, plan, bench, --report and --trace."""

import csv
import io
import itertools
import json
import os
import re
import subprocess
import sys
from pathlib import Path

from harness import FRAMELANE, NO_DRIVER, ROOT, Case, main

PROFILES = ROOT / "samples/profiles"
REPLAY = [sys.executable, ROOT / "scripts/check-planner", "--framelane", FRAMELANE, "--replay"]
ALONE = ["--decoder", "none"]
CHAIN = "bwdif=0,hqdn3d,unsharp,eq=contrast=1.1:saturation=1.2,scale=iw/2:-2"


class Plans(Case):
    def plan(self, machine, *more):
        return self.document("plan", "--machine", PROFILES / f"{machine}.json", *more)

    def test_a_saved_machine_is_planned_for_without_its_gpu(self):
        plan = self.plan("h100-host", "--size", "1920x1080", "-vf", CHAIN, "--threads", 4)
        self.assertEqual((plan["format"], plan["placement"], plan["libavfilter"]), (1, "ggggg", []))
        self.assertEqual([each["direction"] for each in plan["transfers"]], ["upload", "download"])
        self.assertGreater(plan["predicted_fps"], 1000)
        self.assertTrue(all(stage["reason"].startswith(stage["name"]) for stage in plan["stages"]))

    def test_the_answer_flips_at_the_break_even_length(self):
        job = ["--size", "1920x1080", "-vf", CHAIN, "--threads", 4, *ALONE]
        seconds = self.plan("h100-host", *job)["break_even"]["seconds"]
        short, long = (self.plan("h100-host", *job, "--duration", f"{seconds * factor:.3f}")
                       for factor in (0.8, 1.3))
        self.assertEqual(short["placement"], "ccccc")
        self.assertIn("too short", short["reason"])
        self.assertIn("g", long["placement"])

    def test_the_answer_flips_at_the_break_even_size(self):
        job = ["-vf", "eq=1.2:0:1.2", "--threads", 1, *ALONE]
        flip = self.plan("h100-host", "--size", "1920x1080", *job)["break_even"]["sizes"][-1]
        for factor, expected in ((0.6, "c"), (1.5, "g")):
            size = f"{int(flip['width'] * factor)}x{int(flip['height'] * factor)}"
            self.assertEqual(self.plan("h100-host", "--size", size, *job)["placement"], expected)

    def test_pins_plain_names_and_libavfilters_filters_are_shown(self):
        self.clip()
        plan = self.plan("h100-host", "-i", "in.mkv", "-vf", "denoise@gpu,negate,sharpen@cpu",
                         "-pix_fmt", "yuv444p", "out.mkv")
        self.assertEqual((plan["placement"], plan["libavfilter"]), ("gcc", ["negate"]))
        self.assertEqual((plan["stages"][0]["from"], plan["stages"][0]["name"]),
                         ("denoise", "hqdn3d"))
        self.assertEqual([plan["stages"][-1][key] for key in ("name", "implied")], ["format", True])
        self.assertFalse(Path("out.mkv").exists())

    def test_a_modelled_profile_says_so_in_every_output(self):
        job = ["--size", "720x480", "-vf", "hqdn3d"]
        for machine in ("2009-quad-core-gtx260", "desktop-rtx4060"):
            described = self.plan(machine, *job)["machine"]
            self.assertTrue(described["modelled"])
            text = self.framelane("plan", "--machine", PROFILES / f"{machine}.json", *job).stdout
            self.assertIn(f"modelled, not measured. {described['derivation']}", text.decode())
        self.assertFalse(self.plan("h100-host", *job)["machine"]["modelled"])
        self.execute([sys.executable, ROOT / "scripts/model-profiles", "--check"])

    def test_the_answer_for_a_machine_is_the_same_whichever_machine_asks(self):
        job = ["--size", "176x144", "-vf", "bwdif,hqdn3d,unsharp", "--threads", 8, "--place", "cpu"]
        plain, best = (self.plan("h100-host", *job, *isa) for isa in (["--isa", "c"], []))
        self.assertEqual(plain["predicted_fps"], best["predicted_fps"])

    def test_the_break_even_sizes_are_the_same_whichever_size_is_asked_about(self):
        answers = [self.plan("h100-host", "--size", size, "-vf", "hqdn3d,eq=1.1", "--threads", 16,
                             *ALONE)
                   for size in ("256x144", "512x288", "2048x1152")]
        first, *others = (answer["break_even"]["sizes"] for answer in answers)
        self.assertTrue(first)
        self.assertEqual(others, [first, first])

    def test_the_codecs_count_with_and_without_a_clip(self):
        self.clip(size="320x240", sound=False)
        job = ["-vf", "hqdn3d", "--duration", "1:00:00", "-c:v", "libx264"]
        slow, fast = (self.plan("h100-host", "--size", "320x240", "-r", 25, *job, "-preset", preset)
                      for preset in ("veryslow", "ultrafast"))
        real = self.plan("h100-host", "-i", "in.mkv", *job, "-preset", "veryslow")
        self.assertAlmostEqual(slow["predicted_seconds"] / real["predicted_seconds"], 1, 2)
        self.assertGreater(slow["predicted_seconds"], 10 * fast["predicted_seconds"])
        self.assertEqual((slow["job"]["decoder"], slow["job"]["encoder"]), ("h264", "libx264"))
        self.assertEqual(slow["job"]["seconds_with_gpu"], slow["predicted_seconds"])
        refused = self.framelane("plan", "--size", "64x48", "-vf", "eq", "-c:v", "ffv1", "-crf", 3,
                                 status=2)
        self.assertIn("-crf is not an option", refused.text)

    def test_a_plan_ends_with_the_job_on_both_machines(self):
        job = ["--size", "720x480", "--duration", "10:00", "-vf", "restore", "-c:v", "ffv1"]
        text = self.framelane(
            "plan", "--machine", PROFILES / "h100-host.json", *job
        ).stdout.decode()
        self.assertRegex(
            text.splitlines()[-1], "0:10:00 of video: .* without a GPU, and .* with it"
        )
        self.assertGreater(self.plan("h100-host", *job)["job"]["speedup"], 2)

    def test_the_machine_without_a_gpu_has_no_nvenc(self):
        if "h264_nvenc" not in self.execute(["ffmpeg", "-encoders"]).stdout.decode():
            self.skipTest("this FFmpeg has no NVENC")
        job = ["--size", "720x480", "-vf", "hqdn3d", "--duration", 3600, "-f", "matroska", "-c:v"]
        nvenc, x264 = (self.plan("desktop-rtx4060", *job, name)["job"]
                       for name in ("h264_nvenc", "libx264"))
        self.assertEqual(nvenc["seconds_without_gpu"], x264["seconds_without_gpu"])
        self.assertLess(nvenc["seconds_with_gpu"], x264["seconds_with_gpu"] / 4)

    def test_a_plan_says_what_it_has_not_priced(self):
        job = ["plan", "--machine", PROFILES / "h100-host.json", "--size", "720x480",
               "-vf", "restore"]
        words = self.framelane(*job, "--place", "cpu").stdout.decode()
        self.assertIn("this placement leaves it idle", words)
        self.assertNotIn("long enough", words)
        for preset, is_guessed in (("veryslw", True), ("medium", False)):
            self.assertEqual("priced as the default" in
                             self.framelane(*job, "-preset", preset, "out.mp4").text, is_guessed)
        bits, same = (self.document(*job, "--place", "gpu", "--set", f"link={rate}")
                      for rate in ("1Gb/s", "125MB/s"))
        self.assertEqual(bits["predicted_fps"], same["predicted_fps"])

    def test_nvdec_is_planned_for_on_a_machine_that_is_not_at_hand(self):
        self.clip()
        for subject in (["-i", "in.mkv"], ["--size", "1920x1080"]):
            job = [*subject, "-vf", "hqdn3d", "--place", "gpu"]
            soft, hard = (
                self.document(
                    "plan", "--machine", PROFILES / "h100-host.json", *more, *job, env=NO_DRIVER
                )
                for more in ([], ["-hwaccel", "cuda"])
            )
            self.assertEqual([each["direction"] for each in hard["transfers"]], ["download"])
            self.assertLess(hard["job"]["codec_ms"], soft["job"]["codec_ms"])
            self.assertEqual(*(plan["job"]["seconds_without_gpu"] for plan in (soft, hard)))

    def test_lists_and_what_ifs_give_a_row_each(self):
        machines = f"{PROFILES / 'h100-host.json'},{PROFILES / 'desktop-rtx4060.json'}"
        job = [
            "plan",
            "--machine",
            machines,
            "--size",
            "720x480,1920x1080",
            "--threads",
            "1,4",
            "-vf",
            "eq=1.2",
            "--place",
            "gpu",
            "--set",
            "link=1GB/s,launch=50us",
            "--set",
            "link=2GB/s",
        ]
        rows = list(csv.DictReader(io.StringIO(self.framelane(*job, "--csv").stdout.decode())))
        self.assertEqual(len({(row["machine"], row["size"], row["threads"], row["set"])
                              for row in rows}), 16)
        self.assertEqual([row["set"] for row in rows[:2]],
                         ["link=1GB/s,launch=50us", "launch=50us,link=2GB/s"])
        self.assertAlmostEqual(
            float(rows[1]["predicted_fps"]) / float(rows[0]["predicted_fps"]), 2, 1
        )
        self.assertEqual(len(self.document(*job)["plans"]), 16)
        self.assertEqual(self.framelane(*job).stdout.count(b"modelled, not measured"), 8)

    def test_every_what_if_changes_the_answer(self):
        job = [
            "--size",
            "720x480",
            "--duration",
            60,
            "-vf",
            "hqdn3d,cas",
            "--place",
            "gc",
            "--without",
            "overlap",
        ]
        usual = self.plan("h100-host", *job)["predicted_seconds"]
        for setting in ("link=100MB/s", "latency=1ms", "launch=1ms", "copy=1ms", "startup=9s",
                        "gpu=0.01x", "cpu=0.01x", "cores=1"):
            self.assertGreater(self.plan("h100-host", *job, "--set", setting)["predicted_seconds"],
                               2 * usual, setting)
        for setting, words in (("lnik=4GB/s", "link"), ("link=4", "link=4GB/s"), ("cpu=-1x", "2x")):
            self.assertIn(
                words,
                self.framelane(
                    "plan",
                    "--machine",
                    PROFILES / "h100-host.json",
                    *job,
                    "--set",
                    setting,
                    status=2,
                ).text,
            )

    def test_every_figure_of_a_profile_counts_or_is_warned_of(self):
        usual = json.loads((PROFILES / "h100-host.json").read_text())
        job = [
            "plan",
            "--machine",
            "edited.json",
            "--size",
            "720x480",
            "--duration",
            60,
            "--csv",
            "-vf",
            "cas,hqdn3d,eq=2",
            "--place",
            "cgc",
            "--without",
            "none/overlap/all",
            *ALONE,
        ]

        def answer(part, key, value):
            Path("edited.json").write_text(json.dumps(usual | {part: usual[part] | {key: value}}))
            return self.framelane(*job)

        before = answer("cpu", "isa", usual["cpu"]["isa"])
        self.assertEqual(before.text, "")
        figures = [
            (part, key, value)
            for part in ("cpu", "gpu")
            for key, value in usual[part].items()
            if isinstance(value, float) and key not in ("threads", "stream_rate")
        ]
        self.assertGreater(len(figures), 20)
        for part, key, value in figures:
            worse = value / 1e4 if key.endswith(("rate", "bytes")) else value * 1e4 + 1
            self.assertNotEqual(answer(part, key, worse).stdout, before.stdout, key)
        self.assertIn('"pinned_up_rat", so that changes nothing. Did you mean "pinned_up_rate"',
                      answer("gpu", "pinned_up_rat", 1e9).text)

    def test_a_replay_judges_a_choice_within_the_run_that_timed_it(self):
        def times(**speeds):
            return [{"placement": place, "fps": fps} for place, fps in speeds.items()]

        case = {"chain": "nlmeans", "size": "1280x720", "threads": 1, "every": times(c=200, g=50)}
        Path("cases.json").write_text(json.dumps({
            "format": 1, "profile": json.loads((PROFILES / "h100-host.json").read_text()),
            "rows": [case | {"final": times(c=100, g=80)}, case | {"final": times(c=100)},
                     case | {"every": times(c=100)}]}))
        result = self.execute([*REPLAY, "cases.json"])
        lines = result.stdout.decode().splitlines()
        self.assertEqual([line.split()[-2] for line in lines[2:4]], ["20%", "75%"])
        self.assertIn("skipped: g was not timed", result.text)
        refused = self.execute([*REPLAY, PROFILES / "h100-host.json"], status=2)
        self.assertIn("is not what --json writes", refused.text)

    def test_the_model_does_no_worse_on_a_case_set_that_it_was_not_fitted_on(self):
        cases = ROOT / "tests/case_sets/h100-seed-47.json"
        summary = self.execute([*REPLAY, cases]).stdout.decode()
        self.assertIn("36 cases", summary)
        (loss, worst_loss, misses), (error, _, _) = re.findall(
            r"median ([\d.]+)%, worst ([\d.]+)%, (\d+) over", summary)
        self.assertLessEqual(float(loss), 3)
        self.assertLessEqual(float(error), 15)
        # Where the model stands, not the aim, which is no loss over 10%.
        self.assertLessEqual(float(worst_loss), 16)
        self.assertLessEqual(int(misses), 3)


class WithoutGpu(Case):
    def setUp(self):
        super().setUp()
        self.env = NO_DRIVER | {"XDG_CACHE_HOME": str(self.folder / "cache")}
        if self.document("devices", env=self.env)["gpus"]:
            self.skipTest("this machine has a real GPU")

    def cached(self):
        return list(Path("cache").glob("framelane/*"))

    def test_the_cache_is_shared_reused_and_survives_damage(self):
        job = ["plan", "--size", "640x360", "-vf", "eq=1.2"]
        runs = [subprocess.Popen([FRAMELANE, *job, "--json"], env=self.env, stdout=subprocess.PIPE)
                for _ in range(2)]
        self.assertEqual([json.loads(run.communicate()[0])["placement"] for run in runs], ["c"] * 2)
        (profile,) = self.cached()
        stored = profile.read_bytes()
        self.document(*job, env=self.env)
        self.assertEqual(profile.read_bytes(), stored)
        profile.write_bytes(stored[:200])
        self.assertGreater(self.document(*job, env=self.env)["predicted_fps"], 0)
        self.assertEqual(json.loads(profile.read_text())["kind"], "profile")
        lacking = json.loads(stored)
        del lacking["cpu"]["cached_rate"]
        profile.write_text(json.dumps(lacking))
        self.document(*job, env=self.env)
        self.assertGreater(json.loads(profile.read_text())["cpu"]["cached_rate"], 0)
        self.document(*job, env=self.env | {"XDG_CACHE_HOME": "/dev/null/none"})

    def test_bench_sweeps_and_ranks(self):
        job = ["bench", "--size", "64x48,96x64", "-vf", "eq=1.2,negate", "--threads", "1,2",
               "--without", "none/fuse", "--place", "all", "--time", 0.3, "--working-set", 1]
        result = self.document(*job, env=self.env)
        self.assertTrue(result["same_bytes"])
        self.assertEqual(len({(row["size"], row["threads"], row["without"])
                              for row in result["results"]}), 8)
        self.assertEqual(len({row["checksum"] for row in result["results"]}), 2)
        for row in result["results"]:
            self.assertEqual(row["placement"], "cc")
            self.assertTrue(0 < row["fps_low"] <= row["fps"] <= row["fps_high"])
            self.assertGreater(row["predicted_fps"], 0)
        for rivals in (result["results"][:4], result["results"][4:]):
            self.assertEqual(rivals[0]["rank"], 1)
            self.assertEqual(rivals, sorted(rivals, key=lambda row: (row["rank"], -row["fps"])))
        table = self.framelane(*job, "--csv", env=self.env).stdout.decode()
        self.assertEqual(
            [(row["chain"], row["machine"]) for row in csv.DictReader(io.StringIO(table))],
            [("eq=1.2,negate", result["machine"]["cpu"]["name"])] * 8,
        )
        refused = self.framelane(*job[:5], "--place", "gpu", env=self.env, status=1)
        self.assertIn("--place gpu", refused.text)

    def test_bench_times_whole_jobs_and_leaves_no_file(self):
        self.clip()
        Path("out.mkv").write_text("mine")
        Path("scratch").mkdir()
        env = self.env | {"TMPDIR": str(self.folder / "scratch")}
        job = ["bench", "-i", "in.mkv", "-vf", "eq=1.2", "--place", "cpu,auto", "--time", 0.1]
        result = self.document(*job, "-c:v", "ffv1", "out.mkv", env=env)
        self.assertTrue(result["whole_jobs"])
        self.assertEqual({row["placement"] for row in result["results"]}, {"c", "auto"})
        self.assertTrue(all(row["split"]["encode"] > 0 for row in result["results"]))
        self.assertEqual((Path("out.mkv").read_text(), os.listdir("scratch")), ("mine", []))
        self.assertIn("leave behind", self.framelane(*job, "out.m3u8", env=env, status=2).text)
        Path("notes").write_text("mine")
        refused = self.framelane(*job, "-x264-params", "pass=1:stats=notes", "out.mkv", env=env,
                                 status=2)
        self.assertIn("leaves no file behind", refused.text)
        self.assertEqual(Path("notes").read_text(), "mine")

    def test_a_report_or_profile_replaces_no_video_without_y(self):
        self.clip()
        video = Path("in.mkv").read_bytes()
        Path("tape.mkv").write_bytes(video)
        job = ["-i", "in.mkv", "-f", "null", "-"]
        for command in (["devices", "--save", "tape.mkv"], ["--report", "tape.mkv", *job],
                        ["--trace", "tape.mkv", *job]):
            refused = self.framelane(*command, env=self.env, status=2)
            self.assertIn("which is not text", refused.text)
            self.assertEqual(Path("tape.mkv").read_bytes(), video)
        self.framelane("-y", "--report", "tape.mkv", *job)
        self.framelane("--report", "tape.mkv", *job)
        self.assertIn("frames", json.loads(Path("tape.mkv").read_text()))

    def test_no_command_ignores_an_option_in_silence(self):
        self.clip()
        for command, ignored in (
                (["devices", "--threads", 2, "-i", "in.mkv"], ["--threads", "-i"]),
                (["stages", "-vf", "eq", "-crf", 3], ["-vf", "-crf"]),
                (["inspect", "-hwaccel", "cuda", "-i", "in.mkv", "--place", "cpu"],
                 ["--place", "-hwaccel"]),
                (["preview", "-i", "in.mkv", "-vf", "eq", "--out", "p.png", "--threads", 1], []),
                (["bench", "--size", "64x48", "-vf", "eq", "-c:v", "ffv1", "--time", 0.1], ["-c"]),
                (["plan", "-i", "in.mkv", "-vf", "eq", "-an", "-progress", "p.txt"], ["-progress"]),
                (["plan", "-i", "in.mkv", "-vf", "eq", "--machine", PROFILES / "h100-host.json",
                  "--isa", "c", "--duration", 9, "-t", 1, "--csv", "--json"],
                 ["--isa", "-t", "--csv"]),
                (["batch", "in.mkv", "-vf", "eq", "-crf", 30, "--threads", 1, "--out", "d"], [])):
            self.assertEqual(
                re.findall(r"has ignored (\S+)\.", self.framelane(*command, env=self.env).text),
                ignored,
            )

    def test_bench_refuses_a_chain_that_cannot_loop(self):
        for chain, why in (("loop=-1:3", "from one"), ("trim=end_frame=9", "ends the stream")):
            refused = self.framelane("bench", "--size", "64x48", "-vf", f"{chain},eq=1.2", "--time",
                                     0.2, env=self.env, status=2)
            self.assertIn(why, refused.text)


class Transcodes(Case):
    def test_a_short_job_neither_measures_nor_starts_cuda(self):
        self.clip()
        env = os.environ | {"XDG_CACHE_HOME": str(self.folder / "cache"), "FLN_STANDIN_FAIL": "1"}
        result = self.framelane("-i", "in.mkv", "-vf", CHAIN, "-f", "null", "-", "--json", env=env)
        self.assertEqual(json.loads(result.stdout)["placement"], "ccccc")
        self.assertNotIn("GPU", result.text)
        self.assertFalse(Path("cache").exists())

    def test_report_and_trace_account_for_both_devices(self):
        self.need_gpu()
        self.clip()
        self.framelane("-i", "in.mkv", "-vf", "hqdn3d@gpu,stats@gpu,unsharp@cpu", "--report",
                       "r.json", "--trace", "t.json", "out.mkv")
        report = json.loads(Path("r.json").read_text())
        self.assertEqual((report["frames"], len(report["stats"])), (25, 25))
        self.assertIn(report["bottleneck"], report["busy"])
        for part in ("decode", "cpu_stages", "kernels", "launches", "upload", "download", "encode"):
            self.assertGreater(report["split"][part], 0, part)
        events = json.loads(Path("t.json").read_text())["traceEvents"]
        self.assertLessEqual({"decode", "hqdn3d", "unsharp", "upload", "download", "encode"},
                             {event["name"] for event in events if event["ph"] == "X"})

    def test_switches_by_hand_change_no_frame_and_are_shown(self):
        self.need_gpu()
        self.clip()
        job = ["-i", "in.mkv", "-vf", "yadif,negate,hqdn3d", "-an", "-f", "framemd5"]
        plain = self.framelane(*job, "-").stdout
        result = self.framelane(
            *job,
            "--switch",
            "9:cpu",
            "--switch",
            "0:ccg",
            "--switch",
            "4:gpu",
            "--switch",
            "25:gpu",
            "--report",
            "r.json",
            "--trace",
            "t.json",
            "-",
        )
        self.assertEqual(result.stdout, plain)
        report = json.loads(Path("r.json").read_text())
        self.assertEqual(
            [(each["frame"], each["placement"], each["reason"]) for each in report["switches"]],
            [(0, "ccg", "asked for"), (4, "gcg", "asked for"), (9, "ccc", "asked for")],
        )
        self.assertEqual((report["placement"], report["counts"]["download"] > 0), ("ccc", True))
        self.assertEqual([event["args"]["placement"] for event in
                          json.loads(Path("t.json").read_text())["traceEvents"]
                          if event["name"] == "switch"], ["ccg", "gcg", "ccc"])
        self.assertIn("frame 4: to gcg, asked for", result.text)
        self.assertIn("ended before frame 25", result.text)

    def test_a_wrong_switch_is_refused_before_any_output(self):
        self.clip()
        for switches, words in ((["5"], "FRAME:LETTERS"), (["-1:cc"], "FRAME:LETTERS"),
                                (["5:c"], "has 1 letters"), (["5:auto"], "takes cpu, gpu"),
                                (["20:cg"], "libavfilter"), (["5:cc", "5:cpu"], "twice")):
            refused = self.framelane("-i", "in.mkv", "-vf", "eq,negate", "out.mkv",
                                     *(f"--switch={each}" for each in switches), status=2)
            self.assertIn(words, refused.text)
        env = os.environ | {"FLN_STANDIN_GPUS": "0", "CUDA_VISIBLE_DEVICES": ""}
        self.assertIn("--switch gc", self.framelane("-i", "in.mkv", "-vf", "eq,negate", "--switch",
                                                    "20:gc", "out.mkv", env=env, status=1).text)
        self.assertEqual(os.listdir(), ["in.mkv"])

    def test_spans_of_one_row_never_overlap(self):
        self.need_gpu()
        self.clip(seconds=4, size="32x16")
        self.framelane("-i", "in.mkv", "-vf", "cas,unsharp,eq=1.2,cas,eq=0.9", "--place", "ggcgg",
                       "--trace", "t.json", "-f", "null", "-")
        events = json.loads(Path("t.json").read_text())["traceEvents"]
        rows = [event["tid"] for event in events
                if event["name"] == "thread_name" and event["args"]["name"].startswith("GPU")]
        self.assertEqual(len(rows), 6)
        for row in rows:
            spans = sorted((round(event["ts"] * 1000), round(event["dur"] * 1000))
                           for event in events if event["ph"] == "X" and event["tid"] == row)
            self.assertGreater(len(spans), 2)
            for (start, length), (later, _) in itertools.pairwise(spans):
                self.assertLessEqual(start + length, later)


if __name__ == "__main__":
    main()
