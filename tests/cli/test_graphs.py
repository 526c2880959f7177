"""Several inputs and outputs, and filters that branch."""

import json
import os
import signal
import subprocess
import time
from itertools import pairwise
from pathlib import Path

from media import MediaCase, words

from harness import FRAMELANE, main

LADDER = ("-filter_complex hqdn3d,split=3[a][b][c];[a]unsharp[x];[b]scale=32:24[y];[c]eq=2[z] "
          "-map [x] -c:v ffv1 x.mkv -map [y] -c:v ffv1 y.mkv -map [z] -c:v ffv1 z.mkv")


class Outputs(MediaCase):
    def setUp(self):
        super().setUp()
        self.clip("in.mkv", "-c:v", "ffv1", "-c:a", "flac")

    def alone(self, chain):
        self.convert(f"-i in.mkv -vf {chain} -c:v ffv1 alone.mkv")
        return self.frame_hashes("alone.mkv")

    def report(self, options):
        return json.loads(self.convert(f"{options} --json").stdout)

    def test_shared_stages_run_once(self):
        report = self.report("-i in.mkv -vf hqdn3d -c:v ffv1 master.mkv "
                             "-vf hqdn3d,scale=32:24 -c:v ffv1 -an -t 0.4 small.mkv")
        self.assertEqual([stage["name"] for stage in report["stages"]], ["hqdn3d", "scale"])
        self.assertEqual([output["frames"] for output in report["outputs"]], [25, 10])
        self.assertEqual(report["frames_in"], 25)
        self.assertEqual(self.frame_hashes("master.mkv"), self.alone("hqdn3d"))
        self.assertEqual(self.frame_hashes("small.mkv"), self.alone("hqdn3d,scale=32:24")[:10])
        self.assertEqual([self.codecs("master.mkv"), self.codecs("small.mkv")],
                         [["ffv1", "flac"], ["ffv1"]])

    def test_a_frame_is_uploaded_once(self):
        self.need_gpu()
        wanted = [self.alone(f"hqdn3d,{last}") for last in ("unsharp", "scale=32:24", "eq=2")]
        for options, uploads in [("--place gpu", 25), ("--place cggg", 25), ("--place gcgc", 25),
                                 ("--place cpu --switch 7:gpu --switch 16:cgcg", None)]:
            report = self.report(f"-i in.mkv {LADDER} {options}")
            self.assertEqual([self.frame_hashes(f"{name}.mkv") for name in "xyz"], wanted, options)
            if uploads:
                self.assertEqual(report["counts"]["upload"], uploads, options)
            else:
                self.assertEqual({change["chain"] for change in report["switches"]}, {0, 1, 2, 3})

    def test_a_ladder_in_hls_and_dash(self):
        ladder = ("-i in.mkv -map 0:v -map 0:a -map 0:v -map 0:a -s:v:0 32x24 -b:v:1 48k "
                  "-c:v libx264 -c:a aac")
        self.convert(f"{ladder} -var_stream_map 'v:0,a:0 v:1,a:1' -master_pl_name all.m3u8 "
                     "v%v.m3u8")
        self.assertEqual([self.streams(f"v{i}.m3u8")[0]["width"] for i in (0, 1)], [32, 64])
        self.assertIn("RESOLUTION=32x24", Path("all.m3u8").read_text())
        self.convert(f"{ladder} -adaptation_sets 'id=0,streams=v id=1,streams=a' out.mpd")
        self.assertEqual(Path("out.mpd").read_text().count("<Representation"), 4)

    def test_two_videos_of_one_input(self):
        self.make("-i in.mkv -map 0:v -map 0:v -filter:v:1 negate -c:v ffv1 two.mkv")
        self.convert("-i two.mkv -lavfi [0:0][0:1]hstack -c:v ffv1 ours.mkv")
        self.make("-i two.mkv -lavfi [0:0][0:1]hstack -c:v ffv1 theirs.mkv")
        self.assertEqual(self.frame_hashes("ours.mkv"), self.frame_hashes("theirs.mkv"))

    def test_one_failure_leaves_no_output(self):
        Path("kept.mkv").write_text("old")
        self.convert("-i in.mkv kept.mkv new.mkv -f nut /dev/full", status=1)
        self.convert("-i in.mkv kept.mkv new.mkv -c:v ffv1 bad.webm", status=1)
        self.assertIn("input", self.convert("-i kept.mkv -i in.mkv new.mkv in.mkv", status=1).text)
        self.assertEqual(sorted(os.listdir()), ["in.mkv", "kept.mkv"])
        self.assertEqual(Path("kept.mkv").read_text(), "old")

    def test_an_interruption_keeps_a_part_of_each(self):
        command = [FRAMELANE, *words("-stream_loop -1 -i in.mkv -c:v ffv1 a.mkv -c:v ffv1 b.mkv")]
        with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
            while sum(path.stat().st_size > 0 for path in Path().iterdir()) < 3:
                self.assertIsNone(process.poll())
                time.sleep(0.01)
            process.send_signal(signal.SIGINT)
            text = process.communicate()[1].decode()
        kept = sorted(set(os.listdir()) - {"in.mkv"})
        self.assertEqual((process.returncode, len(kept)), (130, 2))
        for name in kept:
            self.assertIn("partial", name)
            self.assertIn(name, text)
            self.assertTrue(self.frame_hashes(name))

    def test_plan_bench_and_trace(self):
        environment = {"PATH": os.environ["PATH"], "XDG_CACHE_HOME": str(self.folder)}
        plans = self.document("plan", "-i", "in.mkv", *words(LADDER), env=environment)["plans"]
        self.assertEqual([plan["filters"] for plan in plans],
                         ["hqdn3d", "unsharp", "scale=32:24", "eq=2"])
        text = self.framelane("plan", "-i", "in.mkv", "-i", "in.mkv", "-lavfi", "hstack,eq=2",
                              env=environment).stdout.decode()
        self.assertIn("128x48", text)
        rows = self.document("bench", "-i", "in.mkv", *words(LADDER), "--place", "cpu,auto",
                             "--time", "0.1", env=environment)["results"]
        self.assertEqual({row["placement"] for row in rows}, {"cpu", "auto"})
        self.assertFalse(Path("x.mkv").exists())
        self.convert(f"-i in.mkv {LADDER} --trace t.json")
        events = json.loads(Path("t.json").read_text())["traceEvents"]
        self.assertEqual(len({each["pid"] for each in events if each["name"] == "encode"}), 3)


class Graphs(MediaCase):
    def setUp(self):
        super().setUp()
        self.clip("in.mkv", "-c:v", "ffv1", "-c:a", "flac")
        self.clip("short.mkv", "-vf", "negate", "-c:v", "ffv1", "-c:a", "flac", seconds=0.4)

    def assert_as_ffmpeg(self, options):
        self.make(f"{options} -c:v ffv1 -c:a pcm_s16le theirs.nut")
        self.convert(f"{options} -c:v ffv1 -c:a pcm_s16le ours.nut")
        found = [self.make(f"-i {name}.nut -map 0:V? -map 0:a? -fps_mode passthrough "
                           "-f streamhash -") for name in ("ours", "theirs")]
        self.assertEqual(*found, options)

    def test_graphs_give_what_ffmpeg_gives(self):
        for options in [
            "-i in.mkv -i short.mkv -lavfi [0:v][0:a][1:v][1:a]concat=a=1[v][a] -map [v] -map [a]",
            "-i in.mkv -i short.mkv -lavfi [0]hflip[a];[1]vflip[b];[a][b]vstack -an",
            "-i in.mkv -i short.mkv -lavfi [0:a][1:a]amerge -map 0:v",
            "-i in.mkv -i short.mkv -map 1:a -map 0:v",
            "-i in.mkv -vf split[a][b];[b]crop=16:16,hflip[c];[a][c]overlay=8:8",
            "-i in.mkv -af asplit[a][b];[b]areverse[c];[a][c]amerge",
            "-i in.mkv -lavfi [0:v]split[a][b];[b]reverse[c];[a][c]concat -an",
            "-i in.mkv -lavfi [0:v]split[a][b];[b]nullsink;[a]hflip",
            "-i in.mkv -filter_complex [0:v]hflip[v] -filter_complex [0:a]areverse[a] "
            "-map [a] -map [v]",
            "-f lavfi -i testsrc2=s=64x48 -f lavfi -i sine=r=8000 -t 0.6",
            "-f lavfi -i testsrc2=s=64x48:d=0.2[out0];sine=d=0.2[out1]",
            "-lavfi testsrc2=s=64x48:d=0.2,hflip",
        ]:
            self.assert_as_ffmpeg(options)

    def test_a_branch_that_needs_the_whole_video(self):
        self.clip("long.mkv", seconds=6, sound=False)
        self.convert("-i long.mkv -vf split[a][b];[a]palettegen[p];[b][p]paletteuse out.gif")
        self.assertEqual(len(self.frame_hashes("out.gif")), 150)

    def test_a_still_logo_is_our_stage(self):
        self.make("-f lavfi -i color=red@0.5:s=16x8,format=rgba -frames:v 1 logo.png")
        self.convert("-i in.mkv -vf overlay=logo.png:W-w-2:4 -c:v ffv1 named.mkv")
        for options in ("-i logo.png -lavfi overlay=W-w-2:4",
                        "-loop 1 -i logo.png -lavfi [0][1]overlay=W-w-2:4:shortest=1"):
            report = json.loads(self.convert(f"-i in.mkv {options} -c:v ffv1 o.mkv --json").stdout)
            self.assertEqual(report["plan"]["stages"][0]["kind"], "stage")
            self.assertEqual(self.frame_hashes("o.mkv"), self.frame_hashes("named.mkv"))

    def test_shortest(self):
        self.make("-i in.mkv -i short.mkv -map 0:v -map 1:a -c copy uneven.mkv")
        for options in [
            "-i in.mkv -i short.mkv -map 0:v -map 1:a -c:v ffv1",
            "-i in.mkv -i short.mkv -map 0:v -map 1:a -c copy",
            "-stream_loop -1 -i in.mkv -i short.mkv -map 0:v -map 1:a -c:v libx264",
            "-i short.mkv -f lavfi -i anullsrc -map 0:v -map 1:a -c:v ffv1 -c:a flac",
            "-f lavfi -i anullsrc=r=10240 -i short.mkv -map 1:v -map 0:a -c:v copy -c:a pcm_s16le",
            "-i short.mkv -map a -map v -af apad -c:v copy -c:a flac",
            "-f lavfi -i color=s=16x16 -i short.mkv -map 0:v -map 1:a",
            "-i uneven.mkv -c copy",
        ]:
            self.convert(f"{options} -shortest out.mkv")
            seen = self.play("out.mkv")
            self.assertEqual(len(seen.frames), 10, options)
            self.assertAlmostEqual(seen.sound_end, 0.4, delta=0.11, msg=options)

    def test_inputs_are_interleaved(self):
        self.clip("long.mkv", "-c:v", "ffv1", "-c:a", "flac", seconds=30, size="16x16")
        Path("s.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\na\n\n"
                                 "2\n00:00:28,000 --> 00:00:29,000\nb\n")
        self.convert("-i long.mkv -i long.mkv -i s.srt -map 0:v -map 1:a -map 2 -vf nlmeans "
                     "-c:v ffv1 out.mkv")
        times = [float(each["pts_time"])
                 for each in self.probe("out.mkv", "-show_packets")["packets"]]
        self.assertLess(max(a - b for a, b in pairwise(times)), 0.1)

    def test_files_that_graphs_name_are_safe(self):
        before = Path("in.mkv").read_bytes()
        self.convert("-i short.mkv -lavfi movie=in.mkv[m];[0][m]overlay in.mkv", status=1)
        self.convert("-i in.mkv -i in.mkv -lavfi psnr=stats_file=in.mkv -f null -", status=2)
        self.convert("-f lavfi -i movie=in.mkv in.mkv", status=1)
        self.convert("-i short.mkv -attach in.mkv in.mkv", status=1)
        self.assertEqual(Path("in.mkv").read_bytes(), before)
        text = self.convert(["-lavfi", r"movie=pipe\\:0", "out.mkv"], status=1).text
        self.assertIn("not a local file", text)


if __name__ == "__main__":
    main()
