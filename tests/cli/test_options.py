"""FFmpeg's options for times, passes and tracks, and --like-ffmpeg."""

import json
import os
import re
import subprocess
from pathlib import Path

from media import MediaCase, words

from harness import FRAMELANE, hashes_in, main


class Times(MediaCase):
    def test_offsets_move_sound_and_picture_alike(self):
        self.marked("in.ts", "-c:v libx264 -g 10 -c:a mp2")
        start = float(self.probe("in.ts")["format"]["start_time"])
        flash = self.play("in.ts").flashes[0] - start
        for options, moved in [("-itsoffset 2", 2), ("-copyts", start), ("-ss 0.5 -copyts", start),
                               ("-ss 0.5 -copyts -start_at_zero", 0)]:
            for sound in "copy", "flac":
                self.convert(f"{options} -i in.ts -c:v ffv1 -c:a {sound} out.mkv")
                seen = self.play("out.mkv")
                self.assert_near(seen.flashes + seen.beeps, [flash + moved] * 2, 0.021)

    def test_an_inexact_seek_starts_at_a_keyframe(self):
        for name in "in.mkv", "in.mp4", "in.ts":
            self.marked(name, "-c:v libx264 -g 25 -sc_threshold 0 -c:a aac", at=2.2, seconds=4)
            whole = self.play(name)
            self.convert(f"-noaccurate_seek -ss 2.6 -to 3.6 -copyts -i {name} -c:v ffv1 -c:a flac "
                         "out.mkv")
            seen = self.play("out.mkv")
            self.assertAlmostEqual(len(seen.frames), 40, delta=1, msg=name)
            self.assert_near(seen.flashes + seen.beeps, whole.flashes * 2, 0.03)
        for flag, frames, flash in ("", 50, 0.2), ("--like-ffmpeg", 35, None):
            self.convert(f"{flag} -noaccurate_seek -ss 2.6 -i in.mp4 -c:v ffv1 -c:a flac out.mkv")
            seen = self.play("out.mkv")
            self.assertAlmostEqual(len(seen.frames), frames, delta=1, msg=flag)
            self.assert_near(seen.flashes + seen.beeps, [flash] * 2 if flash else [], 0.03)
        self.assertIn("the cut is exact",
                      self.convert("-noaccurate_seek -ss 0.2 -i in.mkv out.mkv").text)

    def test_the_encoders_tick(self):
        self.clip("in.mkv")
        self.convert("-i in.mkv -an -c:v libx264 -enc_time_base 1/90000 out.mp4")
        self.assertEqual(self.probe("out.mp4")["streams"][0]["time_base"], "1/90000")
        self.convert("-i in.mkv -enc_time_base -1 out.mp4")
        for wrong, message in ("1/2", "longer than a frame"), ("soon", "takes a ratio"):
            self.assertIn(message, self.framelane("-i", "in.mkv", "-enc_time_base", wrong, "no.mp4",
                                                  status=2).text)

    def test_one_input_is_delayed(self):
        self.marked("in.mkv", "-c:v ffv1 -c:a flac")
        for offset in 0.5, -0.5:
            self.convert(f"-i in.mkv -itsoffset {offset} -i in.mkv -map 0:v -map 1:a -c:a flac "
                         "out.mkv")
            seen = self.play("out.mkv")
            self.assert_near(seen.flashes + seen.beeps, [1, 1 + offset], 0.002)

    def test_from_the_end(self):
        self.marked("in.mkv", "-c:v ffv1 -c:a flac")
        self.convert("-sseof -1.2 -t 1 -i in.mkv -c:v ffv1 -c:a flac out.mkv")
        self.assert_marked("out.mkv", 25, 0.2)

    def test_loops(self):
        for name, codecs in ("in.mkv", "-c:a flac"), ("in.mp4", ""), ("in.ts", "-c:v libx264"):
            self.marked(name, codecs, at=0.4, seconds=0.96)
            for more in "-c:v ffv1 -c:a flac", "-c copy":
                text = self.convert(f"-stream_loop 2 -i {name} {more} out.mkv").text
                seen = self.play("out.mkv")
                self.assertNotIn("damaged", text)
                self.assertEqual(len(seen.frames), 72, name)
                self.assert_near(seen.beeps, seen.flashes, 0.025)
                self.assert_near([time - seen.flashes[0] for time in seen.flashes],
                                 [0, 0.96, 1.92], 0.05)
        self.convert("-stream_loop -1 -i in.mkv -t 4 out.mkv")
        self.assertEqual(len(self.frame_hashes("out.mkv")), 100)

    def test_real_time(self):
        self.clip("in.mkv")
        self.assertGreater(json.loads(self.convert("-re -i in.mkv --json o.mkv").stdout)["seconds"],
                           0.45)

    def test_a_size_limit(self):
        self.convert("-f lavfi -i testsrc2=s=64x48 -f lavfi -i sine -c:v ffv1 -fs 100k out.mkv")
        self.assertLess(abs(Path("out.mkv").stat().st_size - 105_000), 15_000)
        self.assertTrue(self.frame_hashes("out.mkv"))


class Tracks(MediaCase):
    def setUp(self):
        super().setUp()
        self.clip("in.mkv", "-c:v", "libx264", "-c:a", "aac", seconds=2)

    def test_two_passes_give_what_ffmpeg_gives(self):
        for codec in "libx264", "mpeg4", "libvpx-vp9":
            options = f"-i in.mkv -an -c:v {codec} -b:v 40k -threads 1"
            self.assertIn("-pass 1 first", self.convert(
                f"{options} -passlogfile {codec} -pass 2 out.mkv", status=1).text)
            self.convert(f"--like-ffmpeg {options} once.mkv")
            for number in 1, 2:
                self.make(f"{options} -passlogfile theirs -pass {number} theirs.mkv")
                self.convert(f"--like-ffmpeg {options} -passlogfile {codec} -pass {number} out.mkv")
            self.assertNotEqual(self.frame_hashes("out.mkv"), self.frame_hashes("once.mkv"))
            self.assertAlmostEqual(Path("out.mkv").stat().st_size /
                                   Path("theirs.mkv").stat().st_size, 1, delta=0.05, msg=codec)

    def test_forced_keyframes(self):
        self.clip("in.mkv", seconds=2, sound=False)
        for when, wanted in [("0.4,1", [0, 10, 25]), ("expr:gte(t,n_forced*0.8)", [0, 20, 40])]:
            self.convert(f"-i in.mkv -force_key_frames {when} -sc_threshold 0 -an out.mp4")
            frames = self.probe("out.mp4", "-show_frames")["frames"]
            self.assertEqual([i for i, frame in enumerate(frames) if frame["key_frame"]], wanted)

    def test_bitstream_filters(self):
        for codec in "copy", "libx264":
            self.convert(f"-i in.mkv -c:v {codec} -bsf:v h264_metadata=level=4.2 out.mp4")
            self.assertEqual(self.streams("out.mp4")[0]["level"], 42)
            self.assertEqual(len(self.frame_hashes("out.mp4")), 50)

    def test_dispositions_attachments_and_timecodes(self):
        Path("font.ttf").write_bytes(b"12345")
        self.convert("-i in.mkv -map v:0 -map a:0 -map a -disposition:a:0 0 -disposition:a:1 "
                     "default+forced -ar:a:1 32k -attach font.ttf -timecode 01:02:03:04 out.mkv")
        found = self.streams("out.mkv")
        self.assertEqual([each["disposition"]["forced"] for each in found], [0, 0, 1, 0])
        self.assertEqual([found[2]["sample_rate"], found[3]["extradata_size"]], ["32000", 5])
        self.assertEqual(self.timecodes("out.mkv"), {"01:02:03:04"})

    def test_a_picture_becomes_a_cover(self):
        self.make("-i in.mkv -frames:v 1 cover.jpg")
        for options in "-c:a libmp3lame out.mp3", "-disposition:v attached_pic out.m4a":
            self.convert(f"-i in.mkv -i cover.jpg -map 0:a -map 1 -c:v copy {options}")
            self.assertTrue(self.streams(options.split()[-1])[1]["disposition"]["attached_pic"])

    def test_tags_and_chapters_from_another_input(self):
        Path("m.txt").write_text(";FFMETADATA1\ntitle=Other\n[CHAPTER]\nTIMEBASE=1/1\nSTART=0\n"
                                 "END=1\ntitle=One\n")
        self.convert("-i in.mkv -i m.txt -map_metadata 1 -c copy out.mkv")
        found = self.probe("out.mkv", "-show_chapters")
        self.assertEqual((found["format"]["tags"]["title"], len(found["chapters"])), ("Other", 1))

    def test_a_rotation_is_given(self):
        self.convert("-display_rotation 90 -i in.mkv -an -c copy turned.mp4")
        self.convert("-i turned.mp4 -c:v ffv1 upright.mkv")
        self.convert("-i in.mkv -vf transpose=cclock -c:v ffv1 wanted.mkv")
        self.assertEqual(self.frame_hashes("upright.mkv"), self.frame_hashes("wanted.mkv"))

    def test_a_date_and_tracks_numbers(self):
        self.convert("-i in.mkv -timestamp 2009-01-26T12:00:00Z out.mov")
        self.assertEqual(self.probe("out.mov")["format"]["tags"]["creation_time"],
                         "2009-01-26T12:00:00.000000Z")
        self.convert("-i in.mkv -streamid 1:600 -streamid 0:500 out.ts")
        self.assertEqual([int(each["id"], 16) for each in self.probe("out.ts")["streams"]],
                         [500, 600])
        for option, wrong in ("-timestamp", "soon"), ("-streamid", "500"), ("-streamid", "0:x"):
            self.assertIn(f"{option} takes",
                          self.framelane("-i", "in.mkv", option, wrong, "no.ts", status=2).text)

    def test_bit_exact_files(self):
        for name in "ab":
            self.convert(f"-i in.mkv -c:v ffv1 -bitexact {name}.mkv")
        self.assertEqual(Path("a.mkv").read_bytes(), Path("b.mkv").read_bytes())

    def test_a_target(self):
        self.make("-i in.mkv -t 0.2 -target pal-dvd theirs.mpg")
        self.convert("-i in.mkv -t 0.2 -target dvd ours.mpg")
        keys = "codec_name", "width", "height", "sample_rate", "r_frame_rate"
        self.assertEqual(*([[each.get(key) for key in keys] for each in self.streams(name)]
                           for name in ("ours.mpg", "theirs.mpg")))

    def test_scaling_flags_and_scripts(self):
        Path("chain.txt").write_text("hflip,\nscale=32:24")
        made = [self.convert(f"-i in.mkv {options} -an -f framemd5 -").stdout for options in
                ("-vf hflip,scale=32:24:flags=neighbor", "-vf hflip -s 32x24 -sws_flags neighbor",
                 "-filter_script:v chain.txt -sws_flags neighbor -max_muxing_queue_size 9",
                 "-vf hflip,scale=32:24")]
        self.assertEqual([each == made[0] for each in made], [True, True, True, False])

    def test_copied_sound_that_ffmpeg_would_encode(self):
        self.make("-i in.mkv -c:v copy -c:a ac3 ac3.mkv")
        self.assertIn("FFmpeg would encode", self.convert("-i ac3.mkv out.mp4").text)
        for options in "-i ac3.mkv -c:a copy", "-i in.mkv", "--like-ffmpeg -i ac3.mkv":
            self.assertNotIn("FFmpeg would", self.convert(f"{options} out.mp4").text)


class LikeFfmpeg(MediaCase):
    def setUp(self):
        super().setUp()
        self.clip("in.mp4", "-c:a", "ac3")
        Path("ffmpeg").symlink_to(FRAMELANE)

    def linked(self, options, status=0):
        return self.execute(["./ffmpeg", *words(options)], status)

    def test_the_choice_of_tracks_and_codecs(self):
        self.make("-i in.mp4 -map 0:v -map 0:v -map 0:a -map 0:a -s:v:0 32x24 -ac:a:1 2 "
                  "-disposition 0 many.nut")
        for name in "mp4", "mkv", "avi", "wav":
            self.make(f"-i many.nut theirs.{name}")
            self.linked(f"-i file:many.nut file:ours.{name}")
            self.assertEqual(*([[each.get(key) for key in ("codec_name", "width", "channels")]
                                for each in self.streams(f"{side}.{name}")]
                               for side in ("ours", "theirs")))

    def test_frames_for_a_rate(self):
        if int(re.search(r"libavutil +(\d+)", self.make("-version").decode())[1]) < 59:
            self.skipTest("before 7.0, FFmpeg chose other frames")
        for options in "-r 10", "-r 30", "-r 75", "-ss 0.2 -t 0.4 -r 50":
            command = f"-i in.mp4 -an {options} -f framemd5 -"
            self.assertEqual(hashes_in(self.linked(command).stdout), hashes_in(self.make(command)),
                             options)

    def test_colour_conversions(self):
        self.make("-f lavfi -i testsrc=s=1280x720 -frames:v 1 hd.png")
        self.make("-i in.mp4 -pix_fmt yuv420p10le -vf scale=48:32 -c:v ffv1 deep.mkv")
        for options in ("-i hd.png -pix_fmt yuv420p", "-i in.mp4 -pix_fmt rgb24",
                        "-i deep.mkv -pix_fmt yuv420p", "-i hd.png -vf scale=64:36",
                        "-i in.mp4 -vf scale=32:24,format=rgb24"):
            command = f"{options} -an -f framemd5 -"
            self.assertEqual(hashes_in(self.linked(command).stdout), hashes_in(self.make(command)),
                             options)

    def test_what_is_only_a_warning(self):
        text = self.linked("-i in.mp4 -c:v mpeg4 -crf 20 -pix_fmt rgb24 out.mkv -an").text
        for words_wanted in "-crf is not an option", "cannot take -pix_fmt", "-an comes after":
            self.assertRegex(text, f"warning: .*{words_wanted}")
        self.assertEqual(len(self.streams("out.mkv")), 2)

    def test_names(self):
        self.make("-i in.mp4 -an a.ts")
        self.linked("-i concat:a.ts|a.ts out.mkv")
        self.assertEqual(len(self.frame_hashes("out.mkv")), 50)
        self.assertIn("input", self.linked("-y -i concat:in.mp4|a.ts a.ts", 1).text)
        self.linked("-i concat:a.ts|pipe:0 no.mkv", 1)
        self.assertIn("only local files", self.linked("-i nowhere://a no.mkv", 1).text)

    def test_the_lines_that_programs_read(self):
        self.assertRegex(
            self.linked("-version").stdout.decode(), r"^ffmpeg version \S+ .*framelane"
        )
        self.assertRegex(self.linked("-i in.mp4", 1).text,
                         r"(?s)Duration: 00:00:01\.\d\d.*Video: h264.*At least one output")
        ours = self.linked("-i in.mp4 -progress - out.mp4")
        self.assertRegex(ours.text, r"frame= +25 fps=.* time=00:00:0\d\.\d\d bitrate=.* speed=")
        theirs = self.make("-i in.mp4 -progress - out.mp4")
        self.assertEqual(*(set(re.findall(r"^(\w+)=", text.decode(), re.MULTILINE))
                           for text in (ours.stdout, theirs)))
        self.assertEqual(self.linked("-v error -i in.mp4 quiet.mp4").text, "")

    def test_q_finishes_the_output(self):
        for source in "-stream_loop -1 -i in.mp4", "-f lavfi -i testsrc2=s=64x48 -f lavfi -i sine":
            command = words(f"./ffmpeg -y -v error {source} -progress - -stats_period 0.1 out.mp4")
            with subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE
            ) as process:
                next(line for line in process.stdout if re.match(rb"frame=[1-9]", line))
                self.assertIn(b"progress=end", process.communicate(b"q")[0])
            self.assertEqual(process.returncode, 0)
            self.assertTrue(self.frame_hashes("out.mp4"))
            self.assertEqual(sorted(os.listdir()), ["ffmpeg", "in.mp4", "out.mp4"])


if __name__ == "__main__":
    main()
