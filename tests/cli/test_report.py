"""Reports, drawn from the committed results and from altered ones."""

import csv
import html
import json
import re
import statistics
import sys
import xml.etree.ElementTree as xml
from pathlib import Path

from harness import ROOT, Case, main

SAVED = ROOT / "docs/study"
CPU, NAIVE, TUNED = "quad-core", "naive GPU", "tuned GPU"


def set_rounds(row, rounds, key="ms"):
    row.update({key: statistics.median(rounds), f"{key}_low": min(rounds),
                f"{key}_high": max(rounds), f"{key}_rounds": rounds, "runs": len(rounds)})


class Reports(Case):
    def setUp(self):
        super().setUp()
        self.results = json.loads((SAVED / "results.json").read_text())

    def rows(self, name, **keys):
        (rows,) = [each["rows"] for each in self.results["experiments"] if each["name"] == name]
        return [row for row in rows if keys.items() <= row.items()] if keys else rows

    def set_times(self, name, times, **keys):
        """By series: one time for six rounds, or a list of them."""
        for series, time in times.items():
            for row in self.rows(name, series=series, **keys):
                set_rounds(row, time if isinstance(time, list) else [time] * 6)

    def set_combinations(self):
        """Either of two saves 8 of the 10 by itself, and batches and fusion save one each."""
        for row in self.rows("causes", panel="combinations"):
            on = "resident pinned batch fuse" if row["series"] == TUNED else row["series"]
            row.update(measured=True, comparison=1)
            set_rounds(row, [11 - 8 * ("resident" in on or "pinned" in on) - ("batch" in on)
                             - ("fuse" in on)] * 6)

    def draw(self):
        """Returns the page's words."""
        Path("results.json").write_text(json.dumps(self.results))
        self.framelane("report", "results.json", "--out", "out")
        self.page = Path("out/report.html").read_text()
        words = html.unescape(re.sub(r"</?(b|strong)>", "", self.page))
        words = " ".join(re.sub(r"<style>.*?</style>|<[^>]+>", " ", words).split())
        self.assertNotRegex(words, r"(?i)\b(nan|inf)\b")
        return words

    def verdict(self, number):
        return re.search(
            rf"H{number}\. (.*?) (H{number + 1}\. |The optimisations The)", self.draw()
        )[1]

    def test_the_committed_report_is_what_its_results_give(self):
        self.framelane("report", SAVED / "results.json", "--out", "out")
        for name in ("report.html", "chart.svg"):
            self.assertEqual(Path("out", name).read_text(), (SAVED / name).read_text())
        xml.parse("out/chart.svg")
        page = Path("out/report.html").read_text()
        self.assertNotRegex(page, r'<script|src=|href="[^#]|fewer than six|did not run|interrupted')
        self.assertLessEqual(set(re.findall(r'href="#(\w+)', page)),
                             set(re.findall(r'id="(\w+)', page)))

    def test_an_interrupted_study_says_so(self):
        self.results["complete"] = False
        self.results["experiments"].pop()
        self.assertRegex(self.draw(), 'was interrupted.*"reduction" did not run')

    def test_the_verdict_on_2009_is_about_the_whole_job(self):
        for whole, chain, headline, in_whole, in_chain in [
            (3, 1 / 3, "Reproduced.", "the quad-core wins", "the GPU wins"),
            (1 / 3, 3, "Not reproduced on this machine.", "the GPU wins", "the quad-core wins"),
            (1.03, 0.97, "Reproduced.", "the quad-core is just ahead", "the GPU is just ahead"),
            ([0.99, 1.03] * 3, 3, "Not reproduced on this machine.", "the two are equal",
             "the quad-core wins"),
            ([0.6, 1.6] * 3, 1, "Undecided on this machine.", "the runs do not show a winner",
             "the two are equal"),
        ]:
            self.set_times("finding", {CPU: 1, NAIVE: whole}, panel="transcode")
            self.set_times("finding", {CPU: 1, NAIVE: chain}, panel="chain")
            words = self.draw()
            self.assertIn(f"{headline} In a whole transcode against a simply written GPU program, "
                          f"{in_whole}. In the filters alone, {in_chain}.", words)
            self.assertEqual("Reproduced" in words, headline == "Reproduced.")
        self.set_times("finding", {NAIVE: 2}, panel="transcode", label="480i")
        self.assertRegex(self.draw(), "Reproduced at one size.*, the quad-core wins at 480i, and")

    def test_rivals_are_compared_round_by_round(self):
        drift = [1, 2, 3, 4, 5, 6]
        self.set_times("finding", {CPU: drift, NAIVE: [1.2 * time for time in drift]})
        self.assertIn("Whole job, 1080i 1.2 (1.2 to 1.2) 6 pairs", self.draw())
        for row in self.rows("finding", series=NAIVE):
            row["comparison"] = -1
        self.assertIn("Whole job, 1080i 1.2 (0.2 to 7.2), undecided", self.draw())

    def test_shares_follow_the_split(self):
        self.set_times("causes", {CPU: 1, "quad-core, unfused": 2, NAIVE: 10, TUNED: 0.1,
                                  "naive, no bytes": 9.9, "naive, calls alone": 9}, panel="split")
        for number, words in [(1, "a main cause, with 90% (90% to 90%). With its calls alone, the "
                                  "naive program takes 9 times as long"),
                              (2, "at most a minor cause, with at most 9%"),
                              (4, "at most a minor cause, with at most 9%"),
                              (5, "not what decides: the quad-core is 5 times as fast"),
                              (6, "not a cause, with 1% (1% to 1%). With no bytes to move, the "
                                  "naive program takes 9.9 times as long"),
                              (7, "enough to decide it: the quad-core takes 10 times as long")]:
            self.assertEqual(self.verdict(number).count(words), 2, self.verdict(number))
        self.set_times("causes", {"quad-core, unfused": 20, TUNED: 5}, panel="split")
        self.assertIn("enough to decide it", self.verdict(5))
        self.assertIn("not what decides", self.verdict(7))

    def test_a_loss_that_did_not_happen_has_no_cause(self):
        self.set_times("causes", {CPU: 1000}, panel="split")
        for number in (1, 2, 4, 5, 6, 7):
            self.assertEqual(self.verdict(number).count("no loss to explain"), 2)

    def test_the_verdict_on_searches_follows_the_lead(self):
        for time, words in [(0.1, "the reverse holds"), (10, "supported"), (1, "undecided")]:
            self.set_times("motion", {CPU: 1, NAIVE: 1}, panel="search")
            self.set_times("motion", {NAIVE: time}, label="±64")
            self.assertIn(words, self.verdict(3))

    def test_no_order_favours_an_optimisation(self):
        self.set_combinations()
        shares = re.findall(r"(resident|pinned|batch|streams|graph|fuse) (\d+)% \(", self.draw())
        self.assertEqual(dict(shares), {"resident": "45", "pinned": "40", "batch": "10",
                                        "streams": "0", "graph": "0", "fuse": "5"})

    def test_the_map_follows_its_cells(self):
        self.set_times("when", {CPU: 1, NAIVE: 0.5, TUNED: 0.5})
        self.set_times("when", {TUNED: 2}, delay_us=108)
        words = self.draw()
        self.assertIn(
            "beats the tuned GPU on 6 of 30 emulated machines. An emulated delay of 108 µs "
            "is enough for it. The cost model",
            words,
        )
        self.assertIn("beats the naive GPU on 0 of 30", words)
        tuned, naive = re.findall(r'class="level" d="(M[^"h]*|)"', self.page)
        self.assertEqual((len(set(re.findall(r"[ML]([\d.]+)", tuned))), naive), (1, ""))

    def test_what_is_missing_is_never_zero(self):
        for key in ("registers", "gpu_joules", "predicted_ms", "ms_rounds", "ms"):
            for experiment in self.results["experiments"]:
                for row in experiment["rows"]:
                    row.pop(key, None)
            words = self.draw()
            self.assertNotRegex(words, r"with (at most )?0%|<td>0</td>", key)
            if key == "ms_rounds":
                self.assertEqual(self.verdict(4).count("not measured"), 2)
            if key == "predicted_ms":
                self.assertNotIn("names the winner", words)
        self.assertIn("The 2009 finding was not measured here.", words)
        self.assertNotRegex(words, "quad-core wins[.,]|GPU wins|is enough|main cause, with|%\\)")

    def test_no_race_is_lost_to_a_rival_that_did_not_run(self):
        endings = "has not won by the largest|does not win even at|is not ahead at the end"
        self.set_times("launch", {CPU: 1, NAIVE: 2}, panel="size")
        self.set_times("launch", {CPU: 2, TUNED: 1}, panel="cuts")
        self.set_times("ladder", {CPU: 1, NAIVE: 2})
        self.assertEqual(len(set(re.findall(endings, self.draw()))), 3)
        for row in self.rows("launch", series=CPU) + self.rows("ladder", series=CPU):
            del row["ms"]
        self.assertNotRegex(self.draw(), endings)

    def test_a_break_even_needs_a_saving_in_the_rounds(self):
        self.set_times("startup", {CPU: 100, TUNED: 300}, label="4")
        self.set_times("startup", {CPU: 1000, TUNED: 1000}, label="384")
        self.assertIn("break-even at 384 frames", self.draw())
        self.set_times("startup", {TUNED: [1100, 1190, 1300] * 2}, label="384")
        self.assertIn("The runs do not show that a longer clip would repay that.", self.draw())

    def test_equal_blocks_are_told_from_undecided_ones(self):
        for rounds, words in [([1.0] * 6, "128 or 256 or 512, equal"),
                              ([0.5, 2.0] * 3, "128 or 256 or 512, undecided")]:
            for row in self.rows("reduction", label="2^26", device="gpu"):
                set_rounds(row, rounds if "512" in row["series"] else [1.0] * 6, "kernels")
            self.assertIn(f"2^26 {words} {words}", self.draw())

    def test_one_missing_combination_leaves_no_shares_at_that_size(self):
        self.set_combinations()
        self.rows("causes").remove(*self.rows("causes", label="480i", series="pinned graph"))
        self.assertRegex(self.draw(), r"resident not measured \d+% ")

    def test_machines_stand_side_by_side(self):
        self.results["gpu"]["name"] = "<another>"
        self.set_times("finding", {CPU: 777}, panel="transcode")
        self.draw()
        self.framelane("report", SAVED / "results.json", "results.json", "--out", "both")
        self.assertRegex(Path("both/report.html").read_text(),
                         r"(?s)side by side.*&lt;another&gt;.*</td>\s*<td>777</td>")
        self.assertEqual(Path("both/machine-2/report.html").read_text(), self.page)

    def test_only_measured_ceilings_are_drawn(self):
        def labels(**ceilings):
            self.results["ceilings"] = ceilings
            self.draw()
            return re.findall(r">((?:memory|arithmetic), [^<]*)</text>", self.page)

        self.assertEqual(labels(), [])
        self.assertEqual(labels(cpu_memory_rate=4e10), ["memory, 40 GB/s"])
        self.assertEqual(labels(cpu_memory_rate=4e10, cpu_operation_rate=7e11),
                         ["memory, 40 GB/s", "arithmetic, 700"])

    def test_text_stays_text(self):
        self.results["command"] = self.results["machine"]["cpu"]["name"] = "<img>&"
        self.rows("causes")[0]["chain"] = self.rows("apis")[0]["label"] = "<img>"
        self.rows("finding")[0]["series"] = '=1+1,"<img>'
        self.draw()
        self.assertNotIn("<img>", self.page)
        with Path("out/finding.csv").open(newline="") as table:
            self.assertEqual(next(csv.DictReader(table))["series"], "'=1+1,\"<img>")

    def test_the_sample_plots_from_a_table(self):
        if self.execute([sys.executable, "-c", "import importlib.util as u;"
                         "print(bool(u.find_spec('matplotlib')))"]).stdout.strip() != b"True":
            self.skipTest("it needs matplotlib")
        self.draw()
        self.execute([sys.executable, ROOT / "samples/plot_study.py", "out/launch.csv", "size",
                      "size.svg"])
        self.assertIn(TUNED, Path("size.svg").read_text())


if __name__ == "__main__":
    main()
