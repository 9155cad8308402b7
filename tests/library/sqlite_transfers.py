"""Adds 30 rows to `t`, and moves amounts between rows so that their sum stays 100."""

import contextlib
import random
import sqlite3

done = 0
while done < 30:
    with contextlib.closing(sqlite3.connect("db", timeout=20, isolation_level=None)) as db:
        try:
            db.execute("pragma synchronous = off")
            assert db.execute("select sum(x) from t").fetchall() == [(100,)]
            db.execute("begin immediate")
            db.execute("update t set x = x - 5 where rowid = ?", [random.randint(1, 100)])
            db.execute("insert into t values (5, randomblob(900))")
            db.execute("commit")
            done += 1
        except sqlite3.OperationalError as error:
            if "during this transaction" not in str(error):
                raise
