"""The right result for each file of the shared cases and clips, where those folders are at hand.

FLN_SHARED names their parent, and FLN_TEST_PLACE says where the stages run.
"""

import csv
import lzma
import os
import shutil
import unittest
from array import array
from itertools import pairwise
from pathlib import Path

from media import TO_SDR, MediaCase, words

from harness import ROOT, main

SHARED = Path(os.environ.get("FLN_SHARED", ROOT.parent / "shared")).resolve()
PLACE = os.environ.get("FLN_TEST_PLACE", "cpu")
LOSSLESS = "-c:v libx264 -preset ultrafast -qp 0"
COLOUR = "color_range", "color_space", "color_primaries", "color_transfer"


def shape_of(video):
    width, height = video.get("display_aspect_ratio", "{width}:{height}".format(**video)).split(":")
    return int(width) / int(height)


class SharedCase(MediaCase):
    def transcode(self, name, options="", output="out.mkv"):
        return self.framelane("-y", "--place", PLACE, "-i", self.source / name, *words(LOSSLESS),
                              *words(options), output).text

    def video(self, path="out.mkv"):
        return self.streams(path, "-select_streams", "V:0")[0]

    def planes(self, path="out.mkv", shift=1):
        """The width, and (Y, Cb) of each 8-bit frame."""
        video = self.video(path)
        luma = video["width"] * video["height"]
        chroma = -(-video["width"] >> shift) * -(-video["height"] >> shift)
        return video["width"], [(data[:luma], data[luma:luma + chroma])
                                for data in self.pictures(path, luma + 2 * chroma)]


@unittest.skipUnless((SHARED / "cases").is_dir(), "there is no folder of shared cases")
class Cases(SharedCase):
    source = SHARED / "cases"

    def bar_edges(self):
        width, frames = self.planes()
        rows = [luma[len(luma) // 2:][:width] for luma, _ in frames]
        return [next(x for x, value in enumerate(row) if value > 160) for row in rows]

    def test_field_order(self):
        for name, chain in (("tff", "bwdif=1"), ("bff", "bwdif=1"), ("mislabelled", "bwdif=1:tff")):
            with self.subTest(name):
                self.transcode(f"field_order_{name}.ts", f"-vf {chain}")
                self.assertEqual(self.bar_edges(), [8 + 4 * k for k in range(50)])
                seen = self.play("out.mkv", sound=False)
                self.assert_near(seen.times, [k / 50 for k in range(50)], 0.001)
                self.assertEqual(self.scans("out.mkv"), "P" * 50)
                self.assertAlmostEqual(float(self.probe("out.mkv")["format"]["duration"]), 1, 2)

    def test_sync(self):
        for name, chain, frames, seconds, marks in (
                ("double_rate_sync.mkv", "bwdif=1", 200, 4, [3]),
                ("pts_reset.ts", "unsharp", 120, 4.8, [1, 3.4]),
                ("audio_starts_late.mkv", "unsharp", 75, 3, [2]),
                ("vfr.mkv", "unsharp", 80, 3, [2.4]),
                ("audio_layout_change.ts", "unsharp", 80, 3.2, [2.4]),
                ("pcm_to_mp4.mov", "unsharp", 50, 2, [1])):
            for output, sound in ("out.mkv", ""), ("out.mp4", ""), ("af.mp4", "-af afftdn"):
                with self.subTest(name, output=output):
                    self.transcode(name, f"-vf {chain} {sound}", output)
                    self.assert_marked(output, frames, *marks)
                    self.assertAlmostEqual(float(self.probe(output)["format"]["duration"]), seconds,
                                           delta=0.05)

    def test_variable_rate(self):
        for output in "out.mkv", "out.mp4":
            self.transcode("vfr.mkv", "-vf unsharp", output)
            steps = [b - a for a, b in pairwise(self.play(output, sound=False).times)]
            self.assert_near(steps, [0.02] * 50 + [0.2] * 5 + [0.04] * 24, 0.0011)

    def test_mixed_scan(self):
        for mode, count in (0, 30), (1, 50):
            self.transcode("mixed_scan.ts", f"-vf bwdif={mode}:deint=interlaced")
            width, frames = self.planes()
            self.assertEqual(len(frames), count)
            for luma, _ in frames[:10]:
                self.assertGreater(abs(luma[20 * width + 4] - luma[21 * width + 4]), 120)
            self.assertAlmostEqual(float(self.probe("out.mkv")["format"]["duration"]), 1.2, 2)
        self.transcode("mixed_scan.ts", "-vf bwdif=1:deint=interlaced")
        found = self.frame_hashes("out.mkv")
        for parity, first in ("tff", 10), ("bff", 30):
            self.transcode("mixed_scan.ts", f"-vf bwdif=1:{parity}:interlaced")
            self.assertEqual(self.frame_hashes("out.mkv")[first:first + 20],
                             found[first:first + 20])

    def test_interlaced_chroma(self):
        self.transcode("interlaced_chroma.mkv", "-vf scale=iw/2:ih/2")
        width, frames = self.planes()
        for _, cb in frames:
            self.assert_near(cb[::width // 2][:8], [90, 200] * 4, 1)
        self.assertEqual(self.scans("out.mkv"), "T" * 10)
        self.transcode("interlaced_chroma.mkv", "-vf yadif=1")
        self.assert_near([cb[len(cb) // 2] for _, cb in self.planes()[1]], [90, 200] * 10, 1)

    def test_hdr10(self):
        for output, codec in ("out.mkv", "libx264"), ("out.mp4", "libx264"), ("out.ts", "libx265"):
            with self.subTest(output):
                self.transcode("hdr10.mkv", f"-vf unsharp -c:v {codec} -qp 20", output)
                video, hdr = self.streams(output, "-count_frames")[0], self.hdr(output)
                self.assertEqual([video[key] for key in ("nb_read_frames", "pix_fmt", *COLOUR[1:])],
                                 ["10", "yuv420p10le", "bt2020nc", "bt2020", "smpte2084"])
                del hdr["red_x"]
                self.assertEqual(hdr, {"min_luminance": 0.005, "max_luminance": 4000,
                                       "max_content": 1234, "max_average": 321})

    def test_full_range(self):
        for name in "full_range_yuvj.mp4", "full_range_tagged.mkv":
            for output in "out.mkv", "out.mp4":
                self.transcode(name, "-vf hqdn3d,scale=iw/2:ih/2", output)
                width, frames = self.planes(output)
                is_full = self.video(output).get("color_range") == "pc"
                self.assert_near([frames[0][0][width * k // 6] for k in (1, 3, 5)],
                                 [0, 128, 255] if is_full else [16, 126, 235], 1)

    def test_rgb(self):
        for chain in "null", "hqdn3d", "scale=1280:720", "format=yuv420p", "vignette=0":
            with self.subTest(chain):
                self.transcode("rgb_source.avi", f"-vf {chain} -frames:v 2")
                wanted = {"bt709": [173, 42, 26], "smpte170m": [145, 54, 34],
                          "bt470bg": [145, 54, 34]}[self.video()["color_space"]]
                self.assert_near(self.play("out.mkv", sound=False).frames[0].means, wanted, 1)

    def test_ten_bits(self):
        self.transcode("ten_bit_luma_noise.mkv", "-vf hqdn3d")
        video = self.video()
        self.assertEqual(video["pix_fmt"], "yuv420p10le")
        luma = video["width"] * video["height"]
        frames = [array("H", data) for data in self.pictures("out.mkv", 3 * luma)]
        self.assertEqual(len(frames), 8)
        for frame in frames:
            self.assertLessEqual(set(frame[:luma]), set(range(480, 544)))
            self.assertEqual(list(frame[luma:]), [401] * (luma // 4) + [623] * (luma // 4))

    def test_rotation(self):
        self.transcode("rotation.mp4", "-vf hqdn3d", "out.mp4")
        video = self.video("out.mp4")
        self.assertEqual((video["width"], video["height"]), (108, 192))
        self.assertNotIn("rotation", str(video.get("side_data_list")))
        luma = self.planes("out.mp4")[1][0][0]
        self.assertEqual([luma[y * 108 + x] > 200 for y in (48, 144) for x in (27, 81)],
                         [False, True, False, False])

    def test_odd_size(self):
        self.assertIn("160x90", self.transcode("odd_size.mkv", "-vf hqdn3d"))
        self.framelane("--place", PLACE, "-i", self.source / "odd_size.mkv", "-vf", "hqdn3d",
                       "-c:v", "ffv1", "whole.mkv")
        for output, luma, chroma in (("out.mkv", 160 * 90, 80 * 45),
                                     ("whole.mkv", 161 * 91, 81 * 46)):
            self.assertEqual(self.pictures(output, luma + 2 * chroma),
                             [bytes([120] * luma + [100] * chroma + [170] * chroma)] * 5)

    def test_resolution_change(self):
        for chain, count in ("hqdn3d,unsharp", 75), ("bwdif=1,hqdn3d", 150):
            self.transcode("resolution_change.ts", f"-vf {chain}")
            seen = self.play("out.mkv", sound=False)
            self.assert_near(seen.times, [3 * k / count for k in range(count)], 0.002)
            self.assertEqual(len({frame.size for frame in seen.frames}), 1)
            width, frames = self.planes()
            for luma, _ in frames:
                rows = len(luma) // width
                self.assertGreater(luma[rows * 5 // 8 * width + width * 5 // 8], 200)
                self.assertGreater(luma[-1], 200)

    def test_copied_layout_change(self):
        self.transcode("audio_layout_change.ts")
        frames = self.probe("out.mkv", "-select_streams", "a", "-show_frames")["frames"]
        self.assertEqual([frame["channels"] for frame in frames], [2] * 50 + [6] * 50)

    def test_pcm(self):
        self.assertIn("converted to aac", self.transcode("pcm_to_mp4.mov", "", "out.mp4"))
        self.assertEqual(self.codecs("out.mp4"), ["h264", "aac"])
        for output in "out.mov", "out.mkv":
            self.transcode("pcm_to_mp4.mov", "", output)
            self.assertEqual(self.codecs(output)[1], self.codecs(self.source / "pcm_to_mp4.mov")[1])

    def test_bitmap_subtitles(self):
        self.assertRegex(self.transcode("pgs_to_mp4.mkv", "", "out.mp4"), "pgs.*dropped")
        video, text = self.streams("out.mp4")
        self.assertEqual((video["nb_frames"], text["codec_name"], text["tags"]["language"]),
                         ("50", "mov_text", "fra"))
        self.assert_near(self.cues("out.mp4"), [0.5, 1.5], 0.001)
        self.assertIn("déjà vu", self.make("-i out.mp4 -f srt -").decode())
        self.transcode("pgs_to_mp4.mkv")
        self.assertEqual(self.codecs("out.mkv")[1:],
                         self.codecs(self.source / "pgs_to_mp4.mkv")[1:])

    def test_cover(self):
        extract = ["-map", "0:v", "-map", "-0:V", "-c", "copy", "-f", "mjpeg", "-"]
        cover = self.ffmpeg("-i", self.source / "cover_art.mkv", *extract)
        for output in "out.mkv", "out.mp4":
            self.transcode("cover_art.mkv", "-vf unsharp", output)
            self.assertEqual(len(self.frame_hashes(output)), 25)
            self.assertEqual([s["disposition"]["attached_pic"] for s in self.streams(output)],
                             [0, 1])
            self.assertEqual(self.ffmpeg("-i", output, *extract), cover)

    def test_two_programmes(self):
        self.transcode("two_programs.ts", "-map 0:p:2")
        self.assertLess(self.assert_marked("out.mkv", 75, 2).times[0], 0.02)
        self.transcode("two_programs.ts", "-map 0:p:2 -t 2")
        self.assertEqual(len(self.frame_hashes("out.mkv")), 50)
        self.transcode("two_programs.ts")
        self.assertAlmostEqual(float(self.probe("out.mkv")["format"]["duration"]), 3, delta=0.05)

    def test_pid_change(self):
        self.transcode("pid_change.ts")
        seen = self.play("out.mkv")
        self.assertEqual(len(seen.frames), 250)
        self.assert_near(seen.flashes, [1, 9], 0.04)
        self.assert_near(seen.beeps, seen.flashes, 0.02)

    def test_late_track(self):
        self.transcode("late_track.ts", "--strict")
        self.assertEqual([s["nb_read_packets"] for s in self.streams("out.mkv", "-count_packets")],
                         ["250", "417", "84"])

    def test_dv_rate_change(self):
        packed = (self.source / "dv_rate_change.dv.xz").read_bytes()
        Path("in.dv").write_bytes(lzma.decompress(packed))
        for output in "out.mp4", "out.mkv", "out.mov":
            self.transcode(Path("in.dv").resolve(), "-s 64x48", output)
            seen = self.play(output)
            self.assert_near([*seen.beeps, seen.sound_end], [1, 3, 4], 0.03)

    def test_cut_with_false_keyframes(self):
        source = self.source / "vc1_wmapro.ism"
        self.convert(["-ss", "3.3", "-i", source, *words(LOSSLESS), "out.mkv"])
        self.assertEqual(self.frame_hashes("out.mkv"), self.frame_hashes(source)[-41:])

    def test_name(self):
        name = "Part2: 100%d [it's é].mkv"
        shutil.copy(self.source / "vfr.mkv", name)
        self.framelane("-i", name, f"New {name}")
        self.assertEqual(sorted(os.listdir()), [f"New {name}", name])
        self.assertEqual(len(self.frame_hashes(f"New {name}")), 80)


@unittest.skipUnless((SHARED / "cases").is_dir(), "there is no folder of shared cases")
class SideData(SharedCase):
    source = SHARED / "cases"

    def test_captions(self):
        for options in "-vf hqdn3d", "-vf bwdif=1", "-vf yadif=1 -c:v mpeg2video":
            self.convert(["-i", self.source / "captions.ts", *words(options), "out.mkv"])
            self.assertIn("ONE TWO THREE FOUR FIVE SIX SEVE",
                          self.make("-f lavfi -i movie=out.mkv[out0+subcc] -f srt -").decode())
        self.assertIn("closed captions", self.convert(["-i", self.source / "captions.ts", "-c:v",
                                                       "ffv1", "out.mkv"]).text)

    def test_timecode(self):
        for options, wanted in (("", "01:00:00:20"), ("-ss 1", "01:00:01:20"),
                                ("-vf bwdif=1", "01:00:00:40")):
            for output in "out.mov", "out.mp4", "out.mkv":
                self.transcode("timecode.mov", f"--strict {options}", output)
                self.assertEqual(self.timecodes(output), {wanted})

    def test_dolby_vision(self):
        self.assertIn("Dolby Vision", self.transcode("dovi-p5.mp4", "-s 64x36 -frames:v 2"))
        self.assertNotIn("bt709", str(self.video()))

    def test_tone_map(self):
        if not self.has("-filters", "zscale"):
            self.skipTest("this FFmpeg has no zscale")
        self.transcode("tone_map.mkv", f"-vf {TO_SDR}")
        self.assert_near(self.play("out.mkv", sound=False).frames[0].means, [75, 104, 195], 1)
        self.assertEqual([self.video()[key] for key in COLOUR[1:]], ["bt709"] * 3)
        self.assertEqual(self.hdr("out.mkv"), {})

    def test_spherical(self):
        for output in "out.mkv", "out.mp4":
            self.transcode("spherical.mp4", "-vf unsharp", output)
            self.assertIn("Spherical", self.side_data(output))

    def test_container_crop(self):
        if "Frame Cropping" not in self.side_data(self.source / "container_crop.mkv"):
            self.skipTest("FFmpeg reports a container's crop from 7.1 on")
        for name in "container_crop.mkv", "container_crop.mp4":
            self.transcode(name)
            width, frames = self.planes()
            self.assertEqual((width, len(frames[0][0])), (160, 160 * 64))
            self.assertGreater(min(frames[0][0]), 30)

    def test_phone(self):
        for output in "out.mp4", "out.mov":
            self.transcode("phone.mov", "-c:v libx265 -qp 20", output)
            self.assertEqual(self.video(output)["codec_tag_string"], "hvc1")

    def test_alpha(self):
        for name in "alpha_vp8.webm", "alpha_vp9.webm":
            for codec, output in ("libvpx-vp9", "out.webm"), ("prores", "out.mov"):
                self.convert(["-i", self.source / name, "-c:v", codec, "--strict", output])
                alpha = self.make(f"-c:v {codec} -i {output} -pix_fmt rgba -f rawvideo -")
                self.assert_near([alpha[3], alpha[-1]], [0, 255], 2)

    def test_bottom_field_first(self):
        for codec in "libx264", "mpeg2video", "mpeg4", "prores", "ffv1":
            self.convert(["-i", self.source / "interlaced_bff.ts", "-c:v", codec, "out.mkv"])
            self.assertEqual(set(self.scans("out.mkv")), {"B"}, codec)
        self.assertIn("cannot mark", self.transcode("interlaced_bff.ts", "-c:v libx265 -qp 20"))


@unittest.skipUnless((SHARED / "clips").is_dir(), "there is no folder of shared clips")
class Clips(SharedCase):
    source = SHARED / "clips"

    def check_tracks(self, before, after, messages):
        others = [s for s in before if s["codec_type"] != "data"]
        others.remove(next(s for s in others if s["codec_type"] == "video"))
        dropped = [s for s in others if f"track {s['index']} " in
                   "".join(line for line in messages.splitlines() if "dropped" in line)]
        self.assertEqual([s for s in dropped if s["codec_type"] != "subtitle"], [])
        kept = [s for s in others if s not in dropped]
        made = [s for s in after if s["codec_type"] != "data"]
        made.remove(next(s for s in made if s["codec_type"] == "video"))
        self.assertEqual([(s["codec_type"], s.get("channels")) for s in made],
                         [(s["codec_type"], s.get("channels")) for s in kept])
        for old, new in zip(kept, made, strict=True):
            if old["codec_name"] != new["codec_name"]:
                self.assertRegex(messages, f"track {old['index']} .*converted")

    def check_video(self, name, old, new, output):
        for key in COLOUR:
            if key in old and old["pix_fmt"] != "pal8":
                self.assertEqual(new.get(key, "tv"), old[key], key)
        # Matroska rounds the displayed size to whole pixels.
        if "display_aspect_ratio" in old:
            self.assertAlmostEqual(shape_of(new), shape_of(old), delta=0.01)
        if "hdr10" in name:
            self.assertEqual(new["pix_fmt"], old["pix_fmt"])
            self.assertEqual(self.hdr(output), self.hdr(self.source / name))

    def test_every_clip(self):
        with open(self.source / "clips.tsv", newline="") as table:
            rows = list(csv.DictReader(table, delimiter="\t"))
        self.assertTrue(rows)
        for row in rows:
            name, count = row["name"], int(row["decoded_frames"])
            before = self.streams(self.source / name)
            old = next(s for s in before if s["codec_type"] == "video")
            if "errors" in name:
                count = int(self.streams(self.source / name, "-count_frames")[0]["nb_read_frames"])
            for output, chain, frames in (("out.mkv", "scale=160:120", count),
                                          ("out.mp4", "scale=160:120,bwdif=1", 2 * count)):
                with self.subTest(name, output=output):
                    messages = self.transcode(name, f"-vf {chain}", output)
                    after = self.streams(output, "-count_frames")
                    new = next(s for s in after if s["codec_type"] == "video")
                    self.assertEqual(int(new["nb_read_frames"]), frames)
                    self.check_tracks(before, after, messages)
                    self.check_video(name, old, new, output)


@unittest.skipUnless((SHARED / "commands").is_dir(), "there is no folder of shared commands")
class Commands(SharedCase):
    def test_those_for_cuda_run(self):
        if "FLN_NVENC_FOLDER" not in os.environ or not self.has("-encoders", "hevc_nvenc"):
            self.skipTest("this needs the stand-in NVENC")
        self.execute([SHARED / "commands/make-inputs.sh", "."])
        path = f"{os.environ['FLN_NVENC_FOLDER']}:{os.environ['LD_LIBRARY_PATH']}"
        with (SHARED / "commands/commands.tsv").open() as table:
            rows = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
        for row in (row for row in rows if row["kind"] == "cuda"):
            result = self.framelane("--like-ffmpeg", "-y", *words(row["arguments"]),
                                    env=os.environ | {"LD_LIBRARY_PATH": path})
            for name in row["outputs"].split():
                self.assertTrue(result.stdout if name == "STDOUT" else self.frame_hashes(name))


if __name__ == "__main__":
    main()
