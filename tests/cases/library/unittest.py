import unittest


class Sums(unittest.TestCase):
    def test_right(self):
        self.assertEqual(1 + 1, 2)

    def test_wrong(self):
        self.assertEqual(1 + 1, 3)


unittest.main()
#| how = "file"
#| exit = 1
#| stderr_has = ["Ran 2 tests", "FAILED (failures=1)", "2 != 3"]
