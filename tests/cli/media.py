"""Makes clips with markers in them, and reads back what a viewer would see and hear."""

import json
import re
import shlex
from array import array
from dataclasses import dataclass

from harness import FFMPEG, FFPROBE, Case

SYNC = 0.0201  # seconds that sound and picture may be apart
RATE = 8000  # at which sound is listened to
TO_SDR = ("zscale=t=linear:npl=100,format=gbrpf32le,zscale=p=bt709,tonemap=hable:desat=0,"
          "zscale=t=bt709:m=bt709:r=tv,format=yuv420p")
SOUND = re.compile(r"pts_time:(\S+) .*?nb_samples:(\d+)")


@dataclass
class Frame:
    time: float
    pix_fmt: str
    size: str
    means: list


@dataclass
class Playback:
    frames: list
    beeps: list
    sound_end: float

    @property
    def times(self):
        return [frame.time for frame in self.frames]

    @property
    def flashes(self):
        lit = [False] + [frame.means[0] > 200 for frame in self.frames]
        return [time for i, time in enumerate(self.times) if lit[i + 1] and not lit[i]]


def frame_of(facts):
    means = [float(facts["tags"][f"lavfi.signalstats.{plane}AVG"]) for plane in "YUV"]
    return Frame(float(facts["pts_time"]), facts["pix_fmt"], "{width}x{height}".format(**facts),
                 means)


def onsets(samples, packets):
    found, at, last = [], 0, -1e9
    for start, count in packets:
        for i, sample in enumerate(samples[at:at + count]):
            if abs(sample) > 1000:
                time = start + i / RATE
                found += [time] * (time - last > 0.1)
                last = time
        at += count
    return found


def words(options):
    return shlex.split(options) if isinstance(options, str) else options


class MediaCase(Case):
    def make(self, options):
        return self.ffmpeg(*words(options))

    def convert(self, options, **more):
        return self.framelane("-y", "--place", "cpu", *words(options), **more)

    def marked(self, name, options="", at=1, seconds=2, rate=25, size="64x48", hz=48000):
        """The picture turns white for 0.2 s just as a beep starts."""
        during = f"gte(t,{at}-0.0001)*lt(t,{at}+0.1999)"
        picture = f"color=0x404040:s={size}:r={rate}:d={seconds},drawbox=c=white:t=fill"
        self.ffmpeg("-f", "lavfi", "-i", f"{picture}:enable='{during}'", "-f", "lavfi", "-i",
                    f"aevalsrc='0.5*sin(2000*PI*t)*{during}':s={hz}:d={seconds},atrim=0:{seconds}",
                    *words(options), f"file:{name}")

    def play(self, path, sound=True):
        """The first video and the first sound, at the file's own times."""
        found = self.execute([FFPROBE, "-v", "error", "-of", "json", "-show_frames", "-f", "lavfi",
                              f"movie={path},signalstats"]).stdout
        frames = [frame_of(facts) for facts in json.loads(found)["frames"]]
        if not sound:
            return Playback(frames, [], 0)
        result = self.execute([FFMPEG, "-nostdin", "-nostats", "-copyts", "-i", path, "-map",
                               "0:a:0", "-af", f"aformat=s16:{RATE}:mono,ashowinfo", "-f", "s16le",
                               "-"])
        packets = [(float(time), int(count)) for time, count in SOUND.findall(result.text)]
        end = packets[-1][0] + packets[-1][1] / RATE if packets else 0
        return Playback(frames, onsets(array("h", result.stdout), packets), end)

    def pictures(self, path, size, *options):
        """The bytes of each frame, `size` of them."""
        data = self.ffmpeg("-i", f"file:{path}", "-map", "0:V:0", "-fps_mode", "passthrough",
                           *options, "-f", "rawvideo", "-")
        return [data[at:at + size] for at in range(0, len(data), size)]

    def scans(self, path):
        """P, T or B for each frame."""
        frames = self.probe(path, "-select_streams", "V:0", "-show_frames")["frames"]
        return "".join("BT"[f["top_field_first"]] if f["interlaced_frame"] else "P" for f in frames)

    def psnr(self, one, other):
        text = self.execute([FFMPEG, "-nostdin", "-i", one, "-i", other, "-lavfi", "[0:v][1:v]psnr",
                             "-an", "-f", "null", "-"]).text
        return float(re.search(r"average:(\S+)", text)[1])

    def streams(self, path, *more):
        return self.probe(path, *more)["streams"]

    def codecs(self, path):
        return [stream.get("codec_name") for stream in self.streams(path)]

    def cues(self, path):
        """(start, end) of the first subtitle track's packets that have text."""
        packets = self.probe(path, "-select_streams", "s:0", "-show_packets")["packets"]
        return [float(packet["pts_time"]) + float(packet["duration_time"]) * is_end
                for packet in packets if int(packet["size"]) > 2 for is_end in (0, 1)]

    def hdr(self, path):
        """The mastering and light-level data of the stream and of its first frame, as numbers."""
        found = self.probe(path, "-select_streams", "v:0", "-show_frames",
                           "-read_intervals", "%+#8")
        merged = {}
        for holder in found["streams"][0], found["frames"][0]:
            for data in holder.get("side_data_list", []):
                merged |= data
        fractions = {key: str(merged[key]).partition("/") for key in
                     ("min_luminance", "max_luminance", "max_content", "max_average", "red_x")
                     if key in merged}
        return {key: round(int(top) / int(bottom or 1), 4)
                for key, (top, _, bottom) in fractions.items()}

    def side_data(self, path):
        """The names of the side data of the stream and of its first frame."""
        found = self.probe(path, "-select_streams", "v:0", "-show_frames",
                           "-read_intervals", "%+#8")
        return " ".join(data["side_data_type"]
                        for holder in (found["streams"][0], found["frames"][0])
                        for data in holder.get("side_data_list", []))

    def timecodes(self, path):
        return set(re.findall(r"'timecode': '([^']*)'", str(self.probe(path)), re.IGNORECASE))

    def captions(self, path):
        """The bytes of CEA-608's first field, without padding."""
        data = self.make(f"-f lavfi -i movie={path}[out0+subcc] -map 0:s -c copy -f data -")
        return b"".join(data[at + 1:at + 3] for at in range(0, len(data), 3)
                        if data[at] == 0xfc).replace(b"\x80", b"")

    def has(self, listing, name):
        """Whether FFmpeg names it under -filters or -encoders."""
        return f" {name} ".encode() in self.execute([FFMPEG, listing]).stdout

    def assert_near(self, found, wanted, delta):
        self.assertEqual(len(found), len(wanted), f"{found} is not {wanted}")
        for one, other in zip(found, wanted, strict=True):
            self.assertAlmostEqual(one, other, delta=delta, msg=f"{found} is not {wanted}")

    def assert_marked(self, path, frames, *times):
        """Times count from the first frame, which a muxer moves to make room for sound's lead."""
        seen = self.play(path)
        self.assertEqual(len(seen.frames), frames)
        self.assert_near([time - seen.times[0] for time in seen.flashes], times, SYNC)
        self.assert_near(seen.beeps, seen.flashes, SYNC)
        return seen
