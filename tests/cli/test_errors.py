"""A mistake gets the right status and a message with its cause and cure, and writes nothing."""

import json
import os
import resource
import subprocess
from pathlib import Path

from harness import FFMPEG, FRAMELANE, ROOT, Case, main

PROFILE = ROOT / "tests/fuzz/seeds/profile/invented.json"
IS_SANITIZED = bool(os.environ.get("FLN_SANITIZE"))


def y4m(width, height, frames):
    header = f"YUV4MPEG2 W{width} H{height} F25:1 C420jpeg\n".encode()
    return header + frames * (b"FRAME\n" + bytes(i % 251 for i in range(width * height * 3 // 2)))


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))


class Errors(Case):
    def setUp(self):
        super().setUp()
        Path("in.y4m").write_bytes(y4m(32, 16, 2))

    def refused(self, arguments, status, *words, **options):
        before = set(os.listdir())
        text = self.framelane(*arguments, status=status, **options).text
        for word in words:
            self.assertIn(word, text, arguments)
        self.assertEqual(set(os.listdir()), before)

    def chain_refused(self, chain, status, *words, **options):
        self.refused(["-i", "in.y4m", "-vf", chain, "out.y4m"], status, *words, **options)

    def test_mistakes_in_a_chain(self):
        for chain, *words in [
            ("hqdn3", 'Did you mean "hqdn3d"'),
            ("eq=contrats=1.1", "eq:", 'Did you mean "contrast"'),
            ("eq=brightness=7", "out of range", "from -1 to 1"),
            ("eq@tpu", "@cpu or @gpu"),
            ("eq=1.1@gpu", "eq@gpu=1.1"),
            ("negate@gpu", 'Remove "@gpu"'),
            ("eq=contrast=1,1", "decimals with a point"),
            ("eq hue", "commas"),
            ("eq,,hue", "stray"),
            ("'eq,hue'", "Remove the quotes"),
            ("\u201ceq\u201d", "curly quote"),
            ("hwupload,scale_vaapi=100:100", "scale_vaapi: ", "not supported", "scale@gpu"),
            ("format=yuv420", "format", "yuv420"),
            ("split[a][b];[a]eq", "1 and 2", "-filter_complex"),
            ("eq@gpu='while(1,1)'", "loop"),
        ]:
            self.chain_refused(chain, 2, *words)

    def test_mistakes_in_options(self):
        for arguments, *words in [
            ("-i in.y4m -preest fast out.mkv", "Did you mean -preset"),
            ("-i in.y4m --plce cpu out.mkv", "Did you mean --place"),
            ("-i in.y4m --threads 0 out.mkv", "from 1 to"),
            ("-i in.y4m -vf eq --place cg out.mkv", "2 letters", "1 stages"),
            ("-i in.y4m -crf 20 out.y4m", "-crf is not an option of"),
            ("-i in.y4m out.mkv -vf", "needs a value"),
            ("-i in.y4m -filter:v:1 eq out.mkv", "no such track"),
            ("-i in.y4m --json -progress out.mkv out.mkv", "would overwrite"),
            ("-i in.y4m out.what", "-f matroska"),
            ("-i in.y4m", "no output"),
            ("-f v4l2 -i /dev/video0 out.mkv", "-f v4l2 is not supported", "| framelane -i -"),
            ("-encoders", "not supported", "Ask ffmpeg"),
            ("inspect -i in.y4m -i in.y4m", "one input"),
            ("batch in.y4m --out o --report r.json", "single transcode", "--json"),
            ("out.mkv", "-i"),
            ("benhc", 'Did you mean "bench"'),
        ]:
            self.refused(arguments.split(), 2, *words)

    def test_mistakes_in_a_graph(self):
        for arguments, *words in [
            ("-lavfi [0]hflip[a];[b]vflip", "[b] before vflip"),
            ("-lavfi [0]hflip[a] -map 0", "[a] goes nowhere"),
            ("-lavfi hstak", 'Did you mean "hstack"'),
            ("-lavfi hstack", "more video than the inputs have"),
            ("-lavfi [0]hflip,volume=2", "volume takes audio"),
            ("-lavfi [0][b]hstack,split[b]", "its own output"),
            ("-lavfi hflip -c:v copy", "cannot be copied"),
            ("-lavfi hflip[a] -map [b]", "no filter graph has an output"),
            ("-lavfi [0][0]hstack@gpu", 'Remove "@gpu"'),
            ("-lavfi split,hstack --part 1/2", "--part", "graph"),
            ("-map 1:v", "no input 1"),
            ("-map_metadata 1", "number of an input"),
            ("-bsf:v nothing", "-bsf cannot take"),
            ("-disposition:v best", "-disposition takes"),
            ("-force_key_frames expr:gte(", "-force_key_frames cannot take"),
            ("-target pal-laserdisc", "-target takes"),
            ("-sseof 1", "negative time"),
            ("-fs much", "-fs takes"),
            ("out.mkv", "two outputs"),
        ]:
            self.refused(["-i", "in.y4m", *arguments.split(), "out.mkv"], 2, *words)

    def test_a_gpu_decoder_with_no_gpu(self):
        if b"h264_cuvid" not in self.execute([FFMPEG, "-decoders"]).stdout:
            self.skipTest("this FFmpeg has no h264_cuvid")
        self.clip("in.mp4", seconds=0.2, sound=False)
        self.refused(["-c:v", "h264_cuvid", "-i", "in.mp4", "out.mkv"], 1, "h264_cuvid", "driver",
                     "-hwaccel cuda", env=self.no_gpu())

    def test_a_codec_that_the_format_cannot_hold(self):
        for k in "12":
            self.framelane("-i", "in.y4m", "-c:v", "libx264", "--part", f"{k}/2", f"{k}.mkv")
        for command in ["join 1.mkv 2.mkv --out", "-i 1.mkv -c:v copy", "-i 1.mkv -c:v libx264"]:
            self.refused([*command.split(), "w.webm"], 1, "webm cannot hold this h264", ".mkv")

    def test_copied_sound_is_quiet(self):
        for codec, name in [("ac3", "in.ts"), ("eac3", "in.mkv"), ("libopus", "in.webm")]:
            self.clip(name, "-c:a", codec, seconds=0.2)
            text = self.framelane("-v", "warning", "-i", name, "-y", "out.mp4").text
            self.assertEqual(text, "", codec)
        text = self.framelane("-v", "verbose", "-i", "in.ts", "-y", "out.mp4").text
        self.assertNotIn("frame size", text)

    def test_files_that_are_missing(self):
        self.refused(["-i", "nothing.mkv", "out.y4m"], 1, "nothing.mkv", "No such file")
        self.refused(["-i", "in.y4m", "no/out.y4m"], 1, "no/out.y4m", "No such file")
        self.refused(["-i", "in.y4m", "--report", "no/r.json", "out.y4m"], 1, "no/r.json")

    def test_a_pin_never_falls_back(self):
        if self.document("devices", env=self.no_gpu())["gpus"]:
            self.skipTest("the GPU cannot be hidden")
        self.chain_refused("hqdn3d@gpu", 1, "hqdn3d@gpu: ", 'Remove "@gpu"', env=self.no_gpu())
        self.refused(["-i", "in.y4m", "-vf", "eq=2", "--place", "gpu", "out.y4m"], 1,
                     "--place cpu", env=self.no_gpu())

    def no_gpu(self):
        return {**os.environ, "FLN_STANDIN_GPUS": "0", "CUDA_VISIBLE_DEVICES": ""}

    def test_limits(self):
        cap = {} if IS_SANITIZED else {"preexec_fn": cap_memory}
        self.chain_refused(",".join(["eq"] * 65), 2, "64 stages", **cap)
        self.framelane("-i", "in.y4m", "-vf", ",".join(["eq=1.01"] * 64), "-f", "null", "-", **cap)
        for chain in ["scale=16385:16", "pad=32:100000", "scale=1e9:1e9"]:
            self.chain_refused(chain, 2, "16384", **cap)
        self.framelane("-i", "in.y4m", "-vf", "scale=16384:2", "-f", "null", "-", **cap)
        self.refused(["bench", "--size", "20000x20000", "-vf", "eq"], 2, "16384", **cap)
        self.refused(self.plan("/dev/zero"), 1, "limit of 16 MiB", **cap)

    def test_chains_as_people_type_them(self):
        def result(chain):
            return self.framelane("-i", "in.y4m", "-vf", chain, "-f", "framemd5", "-").stdout

        chain = "eq=contrast=1.5:brightness=0.1,hue=s=0.5"
        right = result(chain)
        self.assertNotEqual(right, result("eq,hue"))
        for typed in [" eq = contrast = 1.5 : brightness = 0.1 , hue = s = 0.5 , ",
                      "\ufeffeq=contrast=1.5:\r\n\tbrightness=0.1,\r\nhue=s=0.5\r\n",
                      "eq=contrast=1.5:brightness=0.1, \\\n  hue=s=0.5"]:
            self.assertEqual(result(typed), right, typed)

    def plan(self, profile):
        return ["plan", "--size", "640x480", "--duration", "60", "-vf", "hqdn3d",
                "--machine", profile]

    def test_profiles_as_people_save_them(self):
        text = json.dumps(json.loads(PROFILE.read_text()), indent=2)
        right = self.document(*self.plan(PROFILE))
        saved = Path("saved.json")
        saved.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
        self.assertEqual(self.document(*self.plan(saved)), right)
        for data, words in [
            (text.encode("utf-16"), "save it as UTF-8"),
            (text.replace("\n}", ",\n}").encode(), "Remove the comma"),
            (text.replace('"threads": 4', '"threads": 4,5').encode(), "decimals with a point"),
            (text.replace('"threads": 4', '"threads": "4"').encode(), "without quotes"),
            (text.replace('"format": 1', '"format": 2').encode(), "newer framelane"),
        ]:
            saved.write_bytes(data)
            self.refused(self.plan(saved), 1, "saved.json", words)

    def test_help_and_version(self):
        self.assertIn(b"Examples:", self.framelane("--help").stdout)
        self.assertIn(b"framelane bench", self.framelane("bench", "--help").stdout)
        self.assertRegex(self.framelane("--version").stdout, rb"^framelane \d+\.\d+")
        self.refused([], 2, "Usage:")

    def test_summary_and_progress(self):
        command = ["-i", "in.y4m", "-vf", "hqdn3d", "-f", "null", "-"]
        text = self.framelane(*command).text
        self.assertRegex(text, r"(?s)2 frames in .*decode .*hqdn3d +cpu .*encode ")
        self.assertNotIn("\r", text)
        self.assertEqual(self.framelane("-v", "warning", *command).text, "")
        reader, terminal = os.openpty()
        subprocess.run([FRAMELANE, *command], stderr=terminal, check=True, timeout=300)
        self.assertRegex(os.read(reader, 65536), rb"\r +\d+% +2 frames +\d+ fps +\d:\d\d:\d\d left")
        os.close(reader)
        os.close(terminal)


if __name__ == "__main__":
    main()
