"""The filters and the CSV of `treering dump`."""
import csv
import io
import json
import unittest

from fixture import GAME, HULL, SHIP, SPARK, main, run


def paths(*options):
    return [node["path"] for node in json.loads(run("dump", "odd.snapshot", "--json", *options).stdout)["nodes"]]


def table(*options, file="odd.replay"):
    return list(csv.reader(io.StringIO(run("dump", file, *options).stdout)))


class Filters(unittest.TestCase):
    def test_a_type_filter_takes_a_list_of_any_names(self):
        self.assertEqual(paths("--type", f"{HULL}, {SHIP}"),
                         [f"/{SHIP}[{seat}]{part}" for seat in (1, 2) for part in ("", f".{HULL}")])
        self.assertEqual(len(paths("--type", "Rock")), 300)

    def test_a_path_takes_a_subtree_and_may_leave_out_keys_or_types(self):
        ship = f"/{SHIP}[1]"
        self.assertEqual(paths("--path", ship),
                         [ship, f"{ship}.{HULL}"] + [f"{ship}/{SPARK}[{tick}]" for tick in (120, 130, 140)])
        self.assertEqual(paths("--path", "/Rock[3]/"), ["/Rock[3]"])
        self.assertEqual(paths("--path", "/*.*"), [f"/{SHIP}[{seat}].{HULL}" for seat in (1, 2)])
        self.assertEqual(paths("--path", f"/{SHIP}", "--type", HULL), paths("--path", "/*.*"))
        self.assertEqual(len(paths("--path", "/")), 307)

    def test_spaces_after_a_name_change_nothing(self):
        self.assertEqual(paths("--type", f"{HULL} , Rock "), paths("--type", f"{HULL},Rock"))
        self.assertEqual(paths("--path", "/Rock[3] "), ["/Rock[3]"])
        self.assertEqual(table("--csv", f"Rock.at.x , {HULL} ,Rock.at "), table("--csv", f"Rock.at.x,{HULL},Rock.at"))

    def test_text_has_the_path_and_the_values(self):
        lines = run("dump", "odd.snapshot", "--path", "/Rock[2]").stdout.splitlines()
        self.assertEqual(len(lines), 2)
        self.assertRegex(lines[1], r"^/Rock\[2\] #[0-9a-f]{16} at.x=20.0 at.y=60.0 at.z=1.0$")

    def test_mistakes_are_named(self):
        self.assertIn("no node matches", run("dump", "odd.snapshot", "--path", "/Roc").stderr)
        for options, words in [(("--type", "Rock,Stone"), "no type 'Stone'; it has <img"),
                               (("--path", "Rock"), "starts with a slash"),
                               (("--csv", "Rock.a"), "Rock has no field 'a'; it has at.x, at.y, at.z"),
                               (("--csv", "Rock", "--json"), "not both"),
                               (("--from", 3), "go with --csv"),
                               (("--csv", "Rock", "--to", 401), "which has 0 to 400"),
                               (("--csv", "Rock", "--from", 5, "--to", 9), "need the game")]:
            done = run("dump", "odd.replay", *options, status=2)
            self.assertIn(words, done.stderr)
            self.assertEqual(done.stdout, "")


class Csv(unittest.TestCase):
    def test_a_row_joins_a_node_and_its_components_in_each_tick(self):
        rows = table(*GAME, "--csv", f"{SHIP}.at,{HULL}.points", "--from", 95, "--to", 260, "--every", 7)
        self.assertEqual(rows[0], ["tick", "id", "path"] + [f"{SHIP}.at.{a}" for a in "xyz"] + [f"'{HULL}.points"])
        self.assertEqual([row[:1] + row[2:] for row in rows[1:]],
                         [[str(tick), f"/{SHIP}[{seat}]", f"{tick}.0", f"{seat}.0", f"{tick // 3 * (seat == 1)}.0",
                           str(2 - tick // 50)] for tick in range(95, 261, 7) for seat in (1, 2)])

    def test_a_spreadsheet_would_run_nothing_and_keep_each_id(self):
        rows = table("--csv", f"{SHIP}.motto,{SHIP}.target", file="odd.snapshot")
        self.assertEqual([row[3] for row in rows[1:]], ["'=1+1,\"<b>é</b>\"", "'-two\nlines?[2J;'=2\n'@3"])
        self.assertEqual(rows[2][4], "#0000000000000000")

    def test_without_the_game_it_lists_keyframes_and_says_so(self):
        options = ("--csv", "Rock.at.z", "--path", "/Rock[9]", "--from", 1)
        self.assertEqual([row[0::3] for row in table(*options)[1:]], [[str(t), "8.0"] for t in (100, 200, 300, 400)])
        self.assertIn("only keyframes", run("dump", "odd.replay", *options).stderr)

    def test_it_stops_where_the_game_does_not_reproduce_the_replay(self):
        done = run("dump", "astray.replay", *GAME, "--csv", HULL, "--from", 128, status=1)
        self.assertIn("tick 130 does not come out as it was recorded", done.stderr)
        self.assertEqual(done.stdout.splitlines()[-1][:4], "129,")


main()
