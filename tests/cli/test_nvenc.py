"""FFmpeg's own NVENC code, on the stand-in library of tests/standin/nvenc."""

import json
import os
from itertools import pairwise
from pathlib import Path

from media import MediaCase

from harness import main

STANDIN = os.environ.get("FLN_NVENC_FOLDER")


class Nvenc(MediaCase):
    def setUp(self):
        super().setUp()
        if not STANDIN:
            self.skipTest("the stand-in needs the stand-in driver and libffmpeg-nvenc-dev")
        if not self.has("-encoders", "h264_nvenc"):
            self.skipTest("this FFmpeg has no NVENC")

    def encode(self, options, status=0, **settings):
        path = f"{STANDIN}:{os.environ['LD_LIBRARY_PATH']}"
        return self.convert(options.replace("NVENC", "-c:v h264_nvenc"), status=status,
                            env=os.environ | {"LD_LIBRARY_PATH": path} | settings).text

    def test_commands_that_were_written_for_cuda(self):
        self.clip("in.mp4", "-c:v", "libx264", size="256x192", seconds=0.2)
        self.encode("--like-ffmpeg -init_hw_device cuda=gpu:0 -filter_hw_device gpu -hwaccel cuvid "
                    "-hwaccel_output_format cuda -hwaccel_device 0 -c:v h264_cuvid -vsync 0 "
                    "-i in.mp4 -vf scale_npp=192:128 NVENC a.264 -vf scale_cuda=160:96 NVENC b.264")
        for name, width in ("a.264", 192), ("b.264", 160):
            self.assertEqual(self.streams(name)[0]["width"], width)
            self.assertEqual(len(self.frame_hashes(name)), 5)

    def test_hevc(self):
        self.clip("in.mkv", "-c:v", "ffv1", size="72x40", seconds=0.2, sound=False)
        self.encode("-i in.mkv -vf hflip@gpu,hflip@gpu -c:v hevc_nvenc out.mkv")
        self.assertEqual(self.codecs("out.mkv"), ["hevc"])
        self.assertEqual(self.frame_hashes("out.mkv"), self.frame_hashes("in.mkv"))

    def test_b_frames_keep_their_times_and_pixels(self):
        self.clip("in.mkv", "-vf", "select='lt(n,9)+not(mod(n,4))'", "-fps_mode", "vfr", "-c:v",
                  "ffv1", sound=False)
        self.convert("-i in.mkv -vf unsharp -c:v ffv1 wanted.mkv")
        times = self.play("in.mkv", sound=False).times
        for place, output in ("cpu", "out.mp4"), ("gpu", "out.mkv"):
            with self.subTest(place):
                self.encode(f"-i in.mkv -vf unsharp --place {place} NVENC -bf 3 --strict {output}")
                self.assertEqual(self.frame_hashes(output), self.frame_hashes("wanted.mkv"))
                packets = self.probe(output, "-show_packets")["packets"]
                shown = [float(packet["pts_time"]) for packet in packets]
                self.assertTrue(any(a > b for a, b in pairwise(shown)), "nothing was reordered")
                self.assert_near(sorted(shown), times, 0.0001)

    def test_nv12_is_packed_on_the_gpu(self):
        self.clip("in.mkv", "-pix_fmt", "yuv422p10le", "-c:v", "ffv1", seconds=0.2, sound=False)
        self.convert("-i in.mkv -vf hflip,format=yuv420p -r 50 -c:v ffv1 wanted.mkv")
        for options in "-vf hflip,format=nv12,setsar=1", "-vf hflip -pix_fmt nv12":
            self.encode(f"-i in.mkv {options} -r 50 --place gpu NVENC --report report.json out.mkv")
            counts = json.loads(Path("report.json").read_text())["counts"]
            self.assertEqual((counts["upload"], counts["download"]), (5, 0))
            self.assertEqual(self.frame_hashes("out.mkv"), self.frame_hashes("wanted.mkv"))

    def test_a_change_of_size_frees_no_registered_buffer(self):
        with open("in.ts", "wb") as joined:
            for i, size in enumerate(("64x48", "32x24", "128x96")):
                joined.write(self.make(f"-f lavfi -i testsrc2=s={size}:d=0.4 -c:v libx264 -bf 0 "
                                       f"-output_ts_offset {0.4 * i} -f mpegts -"))
        self.encode("-i in.ts -vf eq=contrast=1.1 --place gpu NVENC out.mkv")
        self.assertEqual(len(self.frame_hashes("out.mkv")), 30)

    def test_frames_from_the_host_go_to_the_chosen_gpu(self):
        self.clip(seconds=0.1, sound=False)
        for options, gpu in ("--gpu 1", 1), ("--gpu 1 -gpu 2", 2), ("", 0):
            self.assertIn(f"GPU {gpu},", self.encode(f"-i in.mkv NVENC {options} out.mkv",
                                                     FLN_STANDIN_GPUS="3"))

    def test_fields_are_coded_or_their_loss_is_announced(self):
        self.clip("in.ts", "-vf", "setfield=bff", "-flags", "+ildct", seconds=0.1, sound=False)
        self.assertIn(", fields", self.encode("-i in.ts NVENC --strict out.mkv"))
        said = self.encode("-i in.ts NVENC out.mkv", FLN_STANDIN_NVENC="turing")
        self.assertIn("cannot mark these frames", said)
        self.assertNotIn("No capable", said)
        self.assertIn(", frames", self.encode("-i in.ts -vf bwdif NVENC --strict out.mkv"))

    def test_packed_rgb_is_tagged_as_it_is_coded(self):
        self.make("-f lavfi -i color=0x00ff00:s=1280x16:d=0.08,format=bgr0 -c:v rawvideo in.nut")
        self.encode("-i in.nut NVENC ours.mkv")
        self.assert_near(self.play("ours.mkv", sound=False).frames[0].means, [173, 42, 26], 1)
        self.encode("-i in.nut NVENC -pix_fmt bgr0 its.mkv")
        for output, matrix in ("ours.mkv", "bt709"), ("its.mkv", "bt470bg"):
            video = self.streams(output)[0]
            self.assertEqual((video["color_space"], video["color_range"]), (matrix, "tv"))

    def test_a_failure_to_open_names_its_cause(self):
        self.clip(seconds=0.1, sound=False)
        for options, model, cause in (("NVENC -pix_fmt yuv444p", "", "refuses 64x48 yuv444p"),
                                      ("-c:v hevc_nvenc", "kepler", "has no hevc encoder"),
                                      ("NVENC", "none", "does not start")):
            self.assertIn(cause, self.encode(f"-i in.mkv {options} out.mkv", status=1,
                                             FLN_STANDIN_NVENC=model))


if __name__ == "__main__":
    main()
