import sqlite3

writer, first, second = (sqlite3.connect("/w/data.db", timeout=0) for _ in range(3))
writer.executescript("create table t(x); insert into t values (1), (2), (3)")
rows = first.execute("select x from t")
writer.execute("insert into t values (4)")
print(next(rows), second.execute("select sum(x) from t").fetchall())
try:
    writer.commit()
except sqlite3.OperationalError as error:
    print(error)
rows.close()
writer.commit()
print(second.execute("select sum(x) from t").fetchall())

writer.execute("pragma journal_mode = wal")
writer.executescript("insert into t values (5)")
print(first.execute("select sum(x) from t").fetchall())
#| stdout = "(1,) [(6,)]\ndatabase is locked\n[(10,)]\n[(15,)]\n"
