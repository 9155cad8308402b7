import os
import sqlite3

first = sqlite3.connect("/w/data.db")
first.execute("create table t(x)")
first.execute("insert into t values (1), (2)")
try:
    sqlite3.connect("/w/data.db", timeout=0).execute("insert into t values (9)")
except sqlite3.OperationalError as error:
    print(error, flush=True)
first.commit()
first.execute("insert into t values (100)")
os._exit(0)
#| stdout = "database is locked\n"

import sqlite3

print(sqlite3.connect("/w/data.db").execute("select sum(x) from t").fetchone())
#| stdout = "(3,)\n"
#| absent = ["/w/data.db.lock"]
