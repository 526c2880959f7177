"""Whatever goes wrong, nothing incomplete has the output's name, and no file is lost."""

import os
import resource
import signal
import subprocess
import time
from pathlib import Path

from harness import FRAMELANE, Case, main

HEADER = b"YUV4MPEG2 W64 H48 F25:1 C420jpeg\n"
FRAME = b"FRAME\n" + bytes(i * i % 251 for i in range(64 * 48 * 3 // 2))
FRAMES = 50


class Faults(Case):
    def setUp(self):
        super().setUp()
        Path("in.y4m").write_bytes(HEADER + FRAMES * FRAME)

    def assert_files(self, *names):
        self.assertEqual(set(os.listdir()), {"in.y4m", *names})

    def start(self, *arguments, program=FRAMELANE):
        process = subprocess.Popen([program, *arguments], stdin=subprocess.PIPE,
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def start_midway(self, *options, frames=FRAMES):
        """Some frames are written, and the input's pipe is open and silent."""
        process = self.start("-i", "-", "-c:v", "ffv1", "-progress", "-", *options, "out.mkv")
        process.stdin.write(HEADER + frames * FRAME)
        for line in process.stdout:
            if line.startswith(b"frame=") and int(line[6:]) > 2:
                return process
        return self.fail(process.stderr.read())

    def assert_ends(self, process, status):
        self.assertEqual(process.wait(60), status)
        return process.stderr.read().decode()

    def test_sigkill(self):
        Path("out.mkv").write_text("precious")
        process = self.start_midway("-y")
        process.kill()
        self.assert_ends(process, -signal.SIGKILL)
        self.assertEqual(Path("out.mkv").read_text(), "precious")

    def assert_partial(self, process, number=signal.SIGINT):
        self.assertIn("out.partial.mkv", self.assert_ends(process, 128 + number))
        self.assert_files("out.partial.mkv")
        self.assertGreater(len(self.frame_hashes("out.partial.mkv")), 2)

    def test_ctrl_c_on_a_silent_pipe(self):
        process = self.start_midway()
        process.send_signal(signal.SIGINT)
        self.assert_partial(process)

    def test_ctrl_c_that_also_ends_the_pipe(self):
        process = self.start_midway()
        process.send_signal(signal.SIGINT)
        process.stdin.close()
        self.assert_partial(process)

    def test_a_signal_that_arrives_twice(self):
        process = self.start_midway()
        process.terminate()
        time.sleep(0.005)
        process.terminate()
        self.assert_partial(process, signal.SIGTERM)

    def test_ctrl_c_while_one_frame_takes_minutes(self):
        stall = "setpts='if(eq(N,20),PTS+600/TB,PTS)',realtime=limit=1000"
        process = self.start_midway("-vf", stall, frames=24)
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        self.assert_partial(process)

    def test_ctrl_c_in_endless_sound(self):
        self.clip("in.mkv", "-c:a", "pcm_s16le")
        process = self.start("-i", "in.mkv", "-af", "apad", "-c:a", "flac", "-progress", "-", "-f",
                             "null", "-")
        next(line for line in process.stdout
             if line.startswith(b"out_time_us=") and int(line[12:]) > 5e6)
        process.send_signal(signal.SIGINT)
        # Only a run whose threads have all ended says this as its last word, and not as a warning.
        self.assertEqual(self.assert_ends(process, 130), "framelane: interrupted.\n")

    def test_ctrl_c_before_any_input(self):
        process = self.start("-i", "-", "-progress", "-", "out.mkv")
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        self.assertIn("no output was kept", self.assert_ends(process, 130))
        self.assert_files()

    def test_full_disk(self):
        def cap():
            resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

        Path("old.mkv").write_text("precious")
        for name in ["old.mkv", "new.avi", "new.y4m"]:
            codec = [] if name == "new.y4m" else ["-c:v", "rawvideo"]
            text = self.framelane("-i", "in.y4m", *codec, "-y", name, status=1, preexec_fn=cap).text
            self.assertIn(f"cannot write {name}: File too large", text)
        self.assert_files("old.mkv")
        self.assertEqual(Path("old.mkv").read_text(), "precious")
        text = self.framelane("-i", "in.y4m", "-f", "framemd5", "/dev/full", status=1).text
        self.assertIn("No space left", text)

    def test_an_encoder_that_fails(self):
        text = self.framelane("-i", "in.y4m", "-c:v", "h261", "out.avi", status=1).text
        self.assertIn("h261", text)
        self.assert_files()

    def test_closed_pipe(self):
        process = self.start("-i", "in.y4m", "-f", "rawvideo", "-")
        process.stdout.read(1)
        process.stdout.close()
        self.assertEqual(self.assert_ends(process, 128 + signal.SIGPIPE), "")

    def test_fifos(self):
        os.mkfifo("from")
        os.mkfifo("to")
        Path("two.y4m").write_bytes(HEADER + 2 * FRAME)
        # Opening a FIFO waits for its other end, so processes that can be killed do it.
        self.start("two.y4m", "from", program="cp")
        reader = self.start("to", "out.raw", program="cp")
        self.framelane("-i", "from", "-f", "rawvideo", "to")
        self.assert_ends(reader, 0)
        self.assertEqual(Path("out.raw").read_bytes(), 2 * FRAME[6:])
        self.assertTrue(Path("to").is_fifo())

    def test_formats_of_many_files(self):
        self.framelane("-i", "in.y4m", "-frames:v", "2", "%04d.png")
        self.assertIn("-y", self.framelane("-i", "in.y4m", "%04d.png", status=1).text)
        for source in ["./%04d.png", "0002.png"]:
            text = self.framelane("-i", source, "-y", "%04d.png", status=1).text
            self.assertIn("input itself", text)
        self.framelane("-i", "in.y4m", "-c:v", "mpeg2video", "-hls_time", "5", "out.m3u8")
        self.assert_files("0001.png", "0002.png", "out.m3u8", "out0.ts")
        self.assertIn("out0.ts", Path("out.m3u8").read_text().splitlines())
        self.assertEqual(len(self.frame_hashes("out0.ts")), FRAMES)

    def test_an_existing_output(self):
        Path("out.y4m").write_text("precious")
        Path("out.y4m").chmod(0o600)
        self.assertIn("Add -y", self.framelane("-i", "in.y4m", "out.y4m", status=1).text)
        self.assertEqual(Path("out.y4m").read_text(), "precious")
        self.framelane("-i", "in.y4m", "-y", "out.y4m")
        self.assertEqual(Path("out.y4m").read_bytes().count(FRAME), FRAMES)
        self.assertEqual(Path("out.y4m").stat().st_mode & 0o777, 0o600)

    def test_the_input_under_another_name(self):
        os.link("in.y4m", "hard.y4m")
        os.symlink("in.y4m", "soft.y4m")
        for name in ["./in.y4m", "hard.y4m", "soft.y4m"]:
            self.assertIn("input itself", self.framelane("-i", "in.y4m", "-y", name, status=1).text)
        with open("in.y4m", "rb") as source:
            self.framelane("-i", "-", "-y", "hard.y4m", status=1, stdin=source)
        for option in ["--report", "--trace", "-progress"]:
            self.framelane("-i", "in.y4m", option, "soft.y4m", "out.y4m", status=2)
        self.assertEqual(Path("in.y4m").read_bytes(), HEADER + FRAMES * FRAME)

    def test_truncated_input(self):
        cut = self.clip("cut.mkv", "-c:v", "ffv1", seconds=3, sound=False)
        os.truncate(cut, cut.stat().st_size * 2 // 3)
        self.assertIn("--strict", self.framelane("-i", cut, "--strict", "out.y4m", status=1).text)
        self.assert_files("cut.mkv")
        self.assertEqual(self.framelane("-i", cut, "out.y4m").text.count("warning"), 1)
        self.assertEqual(self.frame_hashes("out.y4m"), self.frame_hashes(cut))

    def test_the_gpu_that_auto_wants_fails(self):
        if "stand-in" not in str(self.document("devices")["gpus"]):
            self.skipTest("this needs the stand-in driver")
        command = ["-i", "-", "-vf", "nlmeans", "-y", "-f", "framemd5"]
        failing = {**os.environ, "FLN_STANDIN_FAIL": "1", "XDG_CACHE_HOME": str(self.folder)}
        clip = HEADER
        with (
            open("log", "wb") as log,
            subprocess.Popen(
                [FRAMELANE, *command, "auto"], stdin=subprocess.PIPE, stderr=log, env=failing
            ) as run,
        ):
            run.stdin.write(HEADER)
            while "GPU could not be" not in Path("log").read_text() and len(clip) < 1 << 26:
                run.stdin.write(FRAME)
                clip += FRAME
        self.assertEqual(run.returncode, 0)
        self.assertIn("note: the chain runs on the CPU", Path("log").read_text())
        self.framelane("--place", "cpu", *command, "cpu", input=clip)
        self.assertEqual(Path("auto").read_text(), Path("cpu").read_text())


if __name__ == "__main__":
    main()
