"""Programs that were written for FFmpeg, unchanged, through a link of that name."""

import importlib
import os
from pathlib import Path
from unittest import mock

from media import MediaCase

from harness import FRAMELANE, main


class Clients(MediaCase):
    def module(self, name):
        try:
            return importlib.import_module(name)
        except ImportError:
            return self.skipTest(f"{name} is not installed")

    def as_ffmpeg(self):
        Path("bin").mkdir()
        Path("bin/ffmpeg").symlink_to(FRAMELANE)
        return mock.patch.dict(os.environ, PATH=f"{self.folder}/bin")

    def test_ffmpeg_python(self):
        ffmpeg = self.module("ffmpeg")
        self.clip("in.mp4", size="96x64")
        self.make("-f lavfi -i color=red:s=16x16,format=rgba -frames:v 1 logo.png")
        clip = ffmpeg.input("in.mp4")
        cuts = [clip.trim(start_frame=start, end_frame=start + 5).setpts("PTS-STARTPTS")
                for start in (0, 15)]
        video = ffmpeg.concat(*cuts).overlay(ffmpeg.input("logo.png").hflip(), x=8, y=8).drawbox(
            40, 20, 30, 30, color="blue", thickness=2).filter("scale", 48, 32)
        sound = clip.audio.filter("volume", 0.5)

        def run(name):
            ffmpeg.output(video, sound, name, vcodec="ffv1").overwrite_output().run(quiet=True)

        run("theirs.mkv")
        with self.as_ffmpeg():
            run("ours.mkv")
            raw, log = clip.output("pipe:", format="rawvideo", pix_fmt="rgb24").run(quiet=True)
            with self.assertRaises(ffmpeg.Error):
                ffmpeg.input("absent.mp4").output("no.mp4").run(quiet=True)
        self.assertEqual(len(raw), 25 * 96 * 64 * 3)
        self.assertNotIn(b"Stream mapping", log)
        self.assertEqual(self.codecs("ours.mkv"), self.codecs("theirs.mkv"))
        self.assertEqual(len(self.frame_hashes("ours.mkv")), 10)
        self.assertGreater(self.psnr("ours.mkv", "theirs.mkv"), 38)

    def test_ffmpeg_progress_yield(self):
        progress = self.module("ffmpeg_progress_yield").FfmpegProgress
        self.clip("in.mp4", seconds=2)
        with self.as_ffmpeg():
            command = (
                "ffmpeg -re -i in.mp4 -stats_period 0.1 -c:v libx264 -tune zerolatency out.mp4"
            )
            seen = list(progress(command.split()).run_command_with_progress())
        self.assertEqual(seen, sorted(seen))
        self.assertEqual((seen[0], seen[-1]), (0, 100))
        self.assertTrue(any(10 < percent < 90 for percent in seen), seen)
        self.assertEqual(len(self.frame_hashes("out.mp4")), 50)


if __name__ == "__main__":
    main()
