"""What describes the pictures survives, and what a conversion loses is announced."""

from media import MediaCase

from harness import hashes_in, main, write_turned

GREEN = {"bt709": [173, 42, 26], "smpte170m": [145, 54, 34]}
TAGS = {"color_range": "pc", "color_space": "bt2020nc", "color_primaries": "bt2020",
        "color_transfer": "smpte2084", "chroma_location": "topleft", "pix_fmt": "yuv420p10le",
        "sample_aspect_ratio": "4:3"}


class Descriptions(MediaCase):
    def test_colour_and_hdr(self):
        self.make("-f lavfi -i testsrc2=s=64x64:d=0.2,setsar=4/3 -pix_fmt yuv420p10le -c:v libx265 "
                  "-preset ultrafast -x265-params log-level=none:range=full:colorprim=bt2020:"
                  "transfer=smpte2084:colormatrix=bt2020nc:chromaloc=2:max-cll=1234,321:"
                  "master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)"
                  "L(40000000,50) in.hevc")
        # From the frames into the container, and from there back into frames.
        for options in ("-i in.hevc -c:v ffv1 a.mkv", "-i a.mkv -c:v libx264 b.mp4",
                        "-i a.mkv -c:v libx265 -preset ultrafast c.hevc"):
            with self.subTest(options):
                self.convert(f"-vf unsharp,hflip {options}")
                output = options.split()[-1]
                video = self.streams(output)[0]
                self.assertEqual({key: video.get(key) for key in TAGS}, TAGS)
                self.assertEqual(self.hdr(output), {"min_luminance": 0.005, "max_luminance": 4000,
                                                    "max_content": 1234, "max_average": 321,
                                                    "red_x": 0.68})

    def test_a_filters_tags_pass_a_conversion(self):
        self.clip("in.mkv", "-colorspace", "smpte170m", sound=False)
        self.convert("-i in.mkv -vf setparams=colorspace=bt709 -pix_fmt yuv444p out.mkv")
        self.assertEqual(self.streams("out.mkv")[0]["color_space"], "bt709")

    def test_field_order(self):
        for order, scan in ("tff", "T"), ("bff", "B"):
            self.clip("in.ts", "-vf", f"setfield={order}", "-flags", "+ildct", size="64x64",
                      sound=False)
            for options in "out.mp4", "-c:v ffv1 out.mkv", "-c:v prores out.mov", "out.y4m":
                self.convert(f"-i in.ts -vf unsharp -frames:v 3 {options}")
                self.assertEqual(self.scans(options.split()[-1]), scan * 3, options)
        self.convert("-i in.ts -s 64x48 -c:v prores out.mov")
        self.assertEqual(self.streams("out.mov")[0]["field_order"], "bb")

    def test_every_orientation(self):
        self.clip("plain.mp4", "-frames:v", "2", sound=False)
        for matrix in ((0, 1, -1, 0), (0, -1, 1, 0), (-1, 0, 0, -1), (-1, 0, 0, 1), (1, 0, 0, -1),
                       (0, 1, 1, 0), (0, -1, -1, 0)):
            with self.subTest(matrix=matrix):
                write_turned("plain.mp4", "in.mp4", matrix)
                self.convert("-i in.mp4 -vf crop=32:32:0:0 -qp 0 out.mp4")
                wanted = hashes_in(self.make("-i in.mp4 -vf crop=32:32:0:0 -f framemd5 -"))
                self.assertEqual(self.frame_hashes("out.mp4"), wanted)


class Formats(MediaCase):
    def test_rgb_keeps_its_colours(self):
        for size, pix_fmt, chain in (("64x48", "bgr24", "hqdn3d"), ("64x48", "gbrp", "null"),
                                     ("1280x16", "rgb24", "format=yuv420p"),
                                     ("1280x16", "rgb24", "deblock,pp7"),
                                     ("64x48", "pal8", "unsharp")):
            with self.subTest(pix_fmt, chain=chain):
                palette = ",split[a][b];[a]palettegen[p];[b][p]paletteuse" * (pix_fmt == "pal8")
                self.make(f"-f lavfi -i color=0x00ff00:s={size}:d=0.08,format=rgb24{palette} "
                          f"-c:v rawvideo -pix_fmt {pix_fmt} in.nut")
                self.convert(f"-i in.nut -vf {chain} -pix_fmt yuv420p -qp 0 out.mkv")
                self.assert_near(self.play("out.mkv", sound=False).frames[0].means,
                                 GREEN[self.streams("out.mkv")[0]["color_space"]], 1)

    def test_lossless_formats_stay_so(self):
        for pix_fmt, planar in ("nv12", "yuv420p"), ("yuyv422", "yuv422p"), ("yuva420p",) * 2:
            self.clip("in.nut", "-c:v", "rawvideo", "-pix_fmt", pix_fmt, sound=False)
            self.convert("-i in.nut -vf crop=32:32:0:0 -c:v ffv1 --strict out.mkv")
            wanted = self.make(f"-i in.nut -vf crop=32:32:0:0 -pix_fmt {planar} -f framemd5 -")
            self.assertEqual(self.frame_hashes("out.mkv"), hashes_in(wanted), pix_fmt)

    def test_losses_are_announced(self):
        self.clip("in.mkv", "-c:v", "ffv1", "-pix_fmt", "yuva444p10le", sound=False)
        for options, lost in (("", "transparency"), ("-c:v mpeg4", "bit depth"),
                              ("-c:v mpeg4", "colour resolution"),
                              ("-vf vignette -c:v ffv1", "vignette, which loses bit depth")):
            self.assertIn(lost, self.convert(f"-i in.mkv {options} out.mkv").text)
            self.convert(f"-i in.mkv {options} --strict out.mkv", status=1)
        self.convert("-i in.mkv -vf format=yuv420p --strict out.mkv")

    def test_transparency_in_a_palette(self):
        for name, alpha in ("solid.png", 255), ("holed.png", "255*gt(X,7)"):
            self.ffmpeg("-f", "lavfi", "-i",
                        f"color=s=16x16:d=0.04,format=rgba,geq=255:0:0:'{alpha}',"
                        "split[a][b];[a]palettegen[p];[b][p]paletteuse", name)
            self.assertEqual(self.streams(name)[0]["pix_fmt"], "pal8")
        for options in "out.mkv", "-vf unsharp -c:v ffv1 out.mkv":
            self.assertIn("transparency", self.convert(f"-i holed.png {options}").text)
            self.assertNotIn("transparency", self.convert(f"-i solid.png {options}").text)
        self.convert("-i holed.png -c:v ffv1 --strict out.mkv", status=1)
        self.convert("-i holed.png -vf format=rgba -c:v ffv1 --strict out.mkv")
        self.assertEqual(set(self.make("-i out.mkv -vf alphaextract -f rawvideo -")), {0, 255})


class Changes(MediaCase):
    def join(self, *pieces):
        with open("in.ts", "wb") as joined:
            for i, options in enumerate(pieces):
                joined.write(self.make(f"-f lavfi -i color=0x808080:s=64x48:d=0.2 -c:v libx264 "
                                       f"-bf 0 {options} -output_ts_offset {i / 5} -f mpegts -"))

    def check_changes(self, place):
        self.join("-vf setfield=tff -flags +ildct", "-vf setfield=bff -flags +ildct -s 96x64",
                  "-pix_fmt yuv422p10le", "-pix_fmt yuvj420p -s 32x32")
        for chain, count in ("hqdn3d,negate,unsharp", 20), ("bwdif=1,hqdn3d", 40):
            self.convert(f"-i in.ts -vf {chain} --place {place} -qp 0 out.mkv")
            seen = self.play("out.mkv", sound=False)
            self.assert_near(seen.times, [0.8 * k / count for k in range(count)], 0.002)
            self.assertEqual({(f.size, f.pix_fmt) for f in seen.frames}, {("64x48", "yuv420p")})
            self.assert_near([frame.means[0] for frame in seen.frames], [126] * count, 4)

    def test_on_the_cpu(self):
        self.check_changes("cpu")

    def test_on_the_gpu(self):
        self.need_gpu()
        self.check_changes("gpu")

    def test_fields_that_the_encoder_cannot_follow(self):
        self.join("", "-vf setfield=tff -flags +ildct")
        self.assertIn("becomes interlaced", self.convert("-i in.ts out.mkv").text)
        self.assertNotIn("becomes interlaced", self.convert("-i in.ts -vf bwdif out.mkv").text)


class Figures(MediaCase):
    def test_two_stats_report_in_one_order(self):
        self.clip(sound=False)

        def figures(*options):
            return self.document("-i", "in.mkv", "-vf", "stats,eq=brightness=0.2,stats", *options,
                                 "-f", "null", "-")["stats"]

        rows = figures("--place", "cpu")
        self.assertEqual([row["time"] for row in rows], [k // 2 / 25 for k in range(50)])
        for first, second in zip(rows[::2], rows[1::2], strict=True):
            self.assertLess(first["y_mean"], second["y_mean"])
        self.need_gpu()
        for place in "ggg", "gcc", "ccg":
            self.assertEqual(figures("--place", place), rows, place)


if __name__ == "__main__":
    main()
