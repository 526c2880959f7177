"""Tracks, tags and names are carried over, and FFmpeg's options mean what they mean there."""

import os
import socket
from pathlib import Path

from media import MediaCase, words

from harness import hashes_in, main


class Tracks(MediaCase):
    def setUp(self):
        super().setUp()
        Path("cues.srt").write_text("1\n00:00:00,200 --> 00:00:00,600\ndéjà vu\n", encoding="utf-8")
        Path("chapters").write_text(";FFMETADATA1\ntitle=Tape\n[CHAPTER]\nTIMEBASE=1/10\nSTART=0\n"
                                    "END=10\ntitle=one\n")
        Path("font.ttf").write_text("glyphs")
        self.make("-f lavfi -i testsrc2=s=32x32 -frames:v 1 cover.png")
        self.clip("in.mkv", *words(
            "-i cues.srt -i chapters -map_metadata 3 -map 0 -map 0 -map 1 -map 1 -map 2 -c:s srt "
            "-c:a:0 ac3 -c:a:1 pcm_s16le -metadata:s:a:1 language=fra -metadata:s:a:1 title=Voix "
            "-disposition:s:0 forced -attach font.ttf -metadata:s:t:0 mimetype=font/ttf "
            "-attach cover.png -metadata:s:t:1 mimetype=image/png"))

    def test_matroska_keeps_everything(self):
        self.convert("-i in.mkv -vf scale=32:24 --strict out.mkv")
        old, new = (self.probe(name, "-show_chapters") for name in ("in.mkv", "out.mkv"))
        self.assertEqual(new["chapters"], old["chapters"])
        self.assertEqual(new["format"]["tags"]["title"], "Tape")
        self.assertEqual([s.get("width") for s in new["streams"][:2]], [32, 64])
        for before, after in zip(old["streams"], new["streams"], strict=True):
            for key in "codec_name", "disposition":
                self.assertEqual(after.get(key), before.get(key))
            for key in "language", "title", "filename":
                self.assertEqual(after["tags"].get(key), before["tags"].get(key))
        copies = "-map 0 -map -0:v:0 -map -0:t -c copy -f streamhash -"
        self.assertEqual(self.make(f"-i out.mkv {copies}"), self.make(f"-i in.mkv {copies}"))

    def test_mp4_converts_or_names_what_it_drops(self):
        text = self.convert("-i in.mkv out.mp4").text
        self.assertRegex(text, r"track 3 \(audio, pcm_s16le, fra\).*converted to aac")
        self.assertRegex(text, r"track 5 \(attachment.*font\.ttf.*dropped")
        self.assertEqual([name for name in self.codecs("out.mp4") if name != "bin_data"],
                         ["h264", "h264", "ac3", "aac", "mov_text", "png"])
        self.convert("-i in.mkv --strict out.mp4", status=1)
        self.convert("-i out.mp4 --strict back.mkv")
        self.assertIn("déjà vu", self.make("-i back.mkv -f srt -").decode())
        self.assertEqual(len(self.probe("back.mkv", "-show_chapters")["chapters"]), 1)

    def test_wma_into_nut_can_be_heard(self):
        self.marked("in.wmv", hz=44100)
        self.assertIn("converted", self.convert("-i in.wmv out.nut").text)
        self.assertEqual(len(self.play("out.nut").beeps), 1)

    def test_other_containers(self):
        for name in "mov", "webm", "ts", "avi", "flv", "mpg", "nut", "gif", "y4m":
            with self.subTest(name):
                self.assertIn("dropped", self.convert(f"-i in.mkv out.{name}").text)
                self.assertEqual(len(self.frame_hashes(f"out.{name}")), 25)
        for name in "wav", "flac", "aac":
            self.assertRegex(self.convert(f"-i in.mkv out.{name}").text, "track 3 .*dropped")

    def test_a_tracks_tags_that_do_not_fit(self):
        voice = "-i in.mkv -map 0:a:1 -map_chapters -1 -metadata title= -c:a aac"
        self.assertRegex(self.convert(f"{voice} out.ts").text, r'track 3 .*"title".*cannot hold')
        self.convert(f"{voice} -metadata:s:a title= --strict out.ts")
        self.assertEqual(self.streams("out.ts")[0]["tags"]["language"], "fra")
        self.convert(f"{voice} --strict out.mp4")
        self.assertIn(b"Voix", Path("out.mp4").read_bytes())
        self.convert(f"{voice} -metadata:s:a mood=calm --strict out.mp4", status=1)

    def test_too_many_tracks(self):
        self.assertIn("at most 1024 tracks",
                      self.convert(f"-i in.mkv {'-map 0 ' * 150} out.mkv", status=2).text)

    def test_selection(self):
        for options, codecs in (("-map 0:v:1 -map 0:a:1", ["h264", "pcm_s16le"]),
                                ("-map 0:a -c:a:1 flac", ["ac3", "flac"]),
                                ("-map 0:m:language:fra -map 0:d?", ["pcm_s16le"]),
                                ("-map 0 -map -0:t -vn -an", ["subrip"]),
                                ("-map 0:0 -map 0:2 -map 0:s -sn -c copy", ["h264", "ac3"])):
            self.convert(f"-i in.mkv {options} out.mkv")
            self.assertEqual(self.codecs("out.mkv"), codecs, options)
        self.assertIn("matches no track", self.convert("-i in.mkv -map 0:9 o.mkv", status=2).text)


class Options(MediaCase):
    def test_each_takes_effect(self):
        self.clip("in.mkv", "-c:a", "pcm_s16le")
        self.convert("-i in.mkv -c:v mpeg4 -q:v 3 -tag:v XVID -s 32x32 -aspect 16:9 -r 10 -c:a mp2 "
                     "-b:a 64k -ac 2 -ar 32000 -metadata title=New out.avi")
        found = self.probe("out.avi")
        for stream, wanted in zip(found["streams"], (
                {"codec_tag_string": "XVID", "width": 32, "display_aspect_ratio": "16:9",
                 "r_frame_rate": "10/1", "nb_frames": "10"},
                {"codec_name": "mp2", "bit_rate": "64000", "channels": 2, "sample_rate": "32000"}),
                strict=True):
            self.assertEqual({key: stream[key] for key in wanted}, wanted)
        self.assertEqual(found["format"]["tags"]["title"], "New")
        sizes = [len(self.convert(f"-i in.mkv -an -c:v mpeg4 -q {q} -f m4v -").stdout)
                 for q in (2, 30)]
        self.assertGreater(sizes[0], 2 * sizes[1])

    def test_copied_video_takes_aspect_and_frames(self):
        self.clip("in.mkv", "-map", "0", "-map", "0", "-bf", "0", sound=False)
        self.convert("-i in.mkv -c copy -aspect 16:9 out.mkv")
        self.assertEqual(self.streams("out.mkv")[0]["display_aspect_ratio"], "16:9")
        self.assertEqual(self.frame_hashes("out.mkv"), self.frame_hashes("in.mkv"))
        self.convert("-i in.mkv -frames:v 10 out.mp4")
        self.assertEqual([stream["nb_frames"] for stream in self.streams("out.mp4")], ["10"] * 2)

    def test_options_for_copied_tracks(self):
        self.clip("in.mkv", "-map", "0", "-map", "0", "-map", "1")
        for options in ("-c:v:1 copy -s:v:1 32x32", "-c:a copy -q:a 2", "-c copy -fps_mode cfr"):
            self.assertIn("which is copied",
                          self.convert(f"-i in.mkv {options} out.mkv", status=2).text)
        for options in "-c:v ffv1", "-crf 20", "-s 32x32":
            self.assertRegex(self.convert(f"-i in.mkv {options} out.mkv").text,
                             f"track 1 .* is copied, so {options.split()[0]} does not apply")
        self.assertNotIn("copied",
                         self.convert("-i in.mkv -c copy -c:v:0 libx264 -crf 20 out.mkv").text)

    def test_a_video_mapped_twice(self):
        wanted = self.frame_hashes(self.clip(sound=False))
        self.convert("-i in.mkv -map 0:v -map 0:v -vf scale=32:24 out.mkv")
        self.assertEqual([(s["width"], s["nb_read_frames"]) for s in
                          self.streams("out.mkv", "-count_frames")], [(32, "25"), (64, "25")])
        self.assertEqual(hashes_in(self.make("-i out.mkv -map 0:1 -f framemd5 -")), wanted)

    def test_over_a_thousand_tracks(self):
        self.make(f"-f lavfi -i sine=r=8000:d=0.1 {'-map 0 ' * 101} -c:a pcm_s16le in.nut")
        self.convert(f"-i in.nut {'-map 0 ' * 10} out.mov")
        self.convert("-i out.mov -map 0:1009 last.wav")
        self.assertEqual(self.make("-i last.wav -f s16le -"), self.make("-i in.nut -f s16le -"))

    def test_pipes(self):
        data, wanted = self.clip().read_bytes(), self.frame_hashes("in.mkv")
        self.assertEqual(self.convert("-i - -f null -", input=data).stdout, b"")
        y4m = self.convert("-i - -f yuv4mpegpipe -", input=data).stdout
        raw = self.convert("-i - -f rawvideo -", input=y4m).stdout
        sums = self.convert("-f rawvideo -s 64x48 -pix_fmt yuv420p -r 25 -i - -f framemd5 -",
                            input=raw).stdout
        self.assertEqual(hashes_in(sums), wanted)


class Names(MediaCase):
    def test_names_are_names(self):
        wanted = self.frame_hashes(self.clip(sound=False))
        previous = "in.mkv"
        for name in "Part2: 100%d [it's é].mkv", 'concat:a|"b".mp4', "日本語 %s?#*.nut", "x.mkv":
            self.framelane("-i", previous, "-c:v", "libx264", "-qp", "0", name)
            os.remove(previous)
            self.assertEqual(os.listdir(), [name])
            previous = name
        self.assertEqual(self.frame_hashes(previous), wanted)

    def test_image_sequences(self):
        self.clip("in.mkv", "-frames:v", "3", sound=False)
        self.convert("-i in.mkv a:%03d.png")
        self.assertEqual(len(hashes_in(self.convert("-i a:%03d.png -f framemd5 -").stdout)), 3)
        os.rename("a:003.png", "a:%03d.png")
        self.assertEqual(len(hashes_in(self.convert("-i a:%03d.png -f framemd5 -").stdout)), 1)

    def test_the_network_is_not_reached(self):
        self.clip("local.ts")
        with socket.create_server(("127.0.0.1", 0)) as server:
            url = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
            for name, segment in ("local.m3u8", "local.ts"), ("remote.m3u8", url):
                Path(name).write_text("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-MEDIA-SEQUENCE:0\n"
                                      f"#EXTINF:1,\n{segment}\n#EXT-X-ENDLIST\n")
            Path("list.ffconcat").write_text(f"ffconcat version 1.0\nfile {url}\n")
            self.assertEqual(len(hashes_in(self.convert("-i local.m3u8 -f framemd5 -").stdout)), 25)
            for source in url, "remote.m3u8":
                self.assertIn("only local files", self.convert(f"-i {source} o.mkv", status=1).text)
            self.convert("-safe 0 -i list.ffconcat o.mkv", status=1)
            server.setblocking(False)
            self.assertRaises(BlockingIOError, server.accept)


if __name__ == "__main__":
    main()
